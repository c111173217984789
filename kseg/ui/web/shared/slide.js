// @ts-check
import { contextOf } from "./canvas.js";
import { add, addButton, loadImage, saveFile } from "./dom.js";

export const SLIDE = { width: 1280, height: 720 };
const PNG_SCALE = 1.5;
const FONT = "Helvetica, Arial, sans-serif";
const STYLE = { em: 22, ink: "#1d2026", paper: "#ffffff", accent: "#b8441a" };

/** @import { Box, Surface } from "./canvas.js" */

/** @param {Node} parent @param {string} tag @param {Record<string, unknown>} attributes */
function addShape(parent, tag, attributes) {
  const shape = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) {
    shape.setAttribute(name, String(typeof value === "number" ? Number(value.toFixed(2)) : value));
  }
  return parent.appendChild(shape);
}

/**
 * Slide programs do not read a colour's opacity from its hex digits.
 * @param {"fill" | "stroke"} part @param {string} color
 */
function paint(part, color) {
  const digits = color.length > 5 ? color.slice(1) : color.slice(1).replace(/./g, "$&$&");
  if (!digits) return { [part]: "none" };
  const opacity = digits[6] ? { [`${part}-opacity`]: parseInt(digits.slice(6), 16) / 255 } : {};
  return { [part]: `#${digits.slice(0, 6)}`, ...opacity };
}

/** @param {string} color @param {number} thickness @param {number[]} dash */
const stroke = (color, thickness, dash) => ({
  ...paint("stroke", color),
  "stroke-width": thickness,
  ...(dash.length ? { "stroke-dasharray": dash.join(" ") } : {}),
});

/** @param {Point[]} points */
const listed = (points) => points.map(([x, y]) => `${x.toFixed(1)},${y.toFixed(1)}`).join(" ");

/** A figure in dark ink on white, whatever the page's theme. */
export class Slide {
  root = addShape(document.createDocumentFragment(), "svg", {
    ...SLIDE,
    viewBox: `0 0 ${SLIDE.width} ${SLIDE.height}`,
    "font-family": FONT,
    "stroke-linecap": "round",
    "stroke-linejoin": "round",
  });

  constructor() {
    addShape(this.root, "rect", { ...SLIDE, fill: STYLE.paper });
  }

  /** @param {Box} box @returns {Surface} */
  surface([left, top, width, height], em = STYLE.em) {
    let parent = addShape(this.root, "svg", { x: left, y: top, width, height });
    return {
      ...STYLE,
      em,
      width,
      height,
      line(points, color, thickness, dash = []) {
        addShape(parent, "polyline", { points: listed(points), fill: "none", ...stroke(color, thickness, dash) });
      },
      area(points, color) {
        addShape(parent, "polygon", { points: listed(points), ...paint("fill", color) });
      },
      disc([cx, cy], r, fill, edge = "", thickness = 1, dash = []) {
        addShape(parent, "circle", { cx, cy, r, ...paint("fill", fill), ...stroke(edge, thickness, dash) });
      },
      text(words, [x, y], { size = 0.8, align = "center", color = STYLE.ink, isUpright = false } = {}) {
        addShape(parent, "text", {
          x,
          y: y + 0.35 * size * em,
          fill: color,
          "font-size": size * em,
          "text-anchor": { left: "start", right: "end" }[align] ?? "middle",
          ...(isUpright ? { transform: `rotate(-90 ${x} ${y})` } : {}),
        }).textContent = String(words);
      },
      image(image, [x, y, width, height], opacity = 1) {
        addShape(parent, "image", { x, y, width, height, opacity }).setAttributeNS("http://www.w3.org/1999/xlink", "xlink:href", image.src);
      },
      clipped([x, y, width, height], draw) {
        const whole = parent;
        parent = addShape(whole, "svg", { x, y, width, height, viewBox: [x, y, width, height].join(" ") });
        draw();
        parent = whole;
      },
    };
  }

  /**
   * Writes wrapped lines, and returns where they end.
   * @param {string} words @param {number} top @param {number} size in pixels
   */
  write(words, top, size, left = 40, width = SLIDE.width - 80) {
    const ruler = Object.assign(contextOf(document.createElement("canvas")), { font: `${size}px ${FONT}` });
    /** @type {string[]} */
    const lines = [];
    for (const word of words.split(" ")) {
      const longer = `${lines.at(-1)} ${word}`;
      if (lines.length && ruler.measureText(longer).width < width) lines[lines.length - 1] = longer;
      else lines.push(word);
    }
    const { text } = this.surface([left, top, width + 30, 1.3 * size * lines.length], size);
    lines.forEach((line, row) => text(line, [0, 1.3 * size * (row + 0.5)], { size: 1, align: "left" }));
    return top + 1.3 * size * lines.length;
  }

  /** @param {string} name without an ending @param {string} kind */
  async save(name, kind) {
    const svg = new XMLSerializer().serializeToString(this.root);
    if (kind === "svg") return saveFile(new Blob([svg], { type: "image/svg+xml" }), `${name}.svg`);
    const canvas = document.createElement("canvas");
    [canvas.width, canvas.height] = [PNG_SCALE * SLIDE.width, PNG_SCALE * SLIDE.height];
    const image = await loadImage(`data:image/svg+xml,${encodeURIComponent(svg)}`);
    contextOf(canvas).drawImage(image, 0, 0, canvas.width, canvas.height);
    canvas.toBlob((file) => file && saveFile(file, `${name}.png`));
  }
}

/** @param {(slide: Slide) => string} draw returns the file's name @param {string} kind */
export function saveSlide(draw, kind) {
  const slide = new Slide();
  slide.save(draw(slide), kind);
}

/**
 * Appends the two buttons that save a figure, and returns their box.
 * @param {HTMLElement} parent @param {(slide: Slide) => string} draw
 */
export function addSaveButtons(parent, draw) {
  const box = add(parent, "span", "save");
  for (const kind of ["SVG", "PNG"]) addButton(box, `↓ ${kind}`, () => saveSlide(draw, kind.toLowerCase()), `Save the figure as ${kind}`);
  return box;
}
