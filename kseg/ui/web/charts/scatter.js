// @ts-check
import { chartSurface } from "../shared/canvas.js";
import { add, closest } from "../shared/dom.js";
import { highlight } from "../shared/highlight.js";
import { addSaveButtons, saveSlide, SLIDE } from "../shared/slide.js";
import { drawCube, drawMarker, INITIAL_CAMERA, steerCube } from "./cube.js";

const HOVER_PIXELS = 20;

/**
 * @import { Cloud, Marks } from "./cube.js"
 * @typedef {Cloud & Marks & {centers: number[][], caption: string, hasButtons: boolean}} ScatterData
 */

/** The colour cube on its own. It outlives reruns, so the camera stays where it was put. */
export class Scatter {
  camera = { ...INITIAL_CAMERA };
  /** @type {Point[]} */
  centerPixels = [];
  /** @type {ScatterData | undefined} */
  data;

  /** @param {Mount} mount */
  constructor({ root, signal }) {
    const box = add(root, "div", "scatter");
    this.canvas = add(add(box, "div", "stage"), "canvas", "cube");
    this.legend = add(box, "div", "legend");
    this.buttons = addSaveButtons(box, (slide) => this.drawOn(slide));
    addEventListener("click", (event) => this.saveIfAsked(event), { signal, capture: true });
    const { canvas } = this;
    steerCube(canvas, this.camera, () => this.draw());
    canvas.addEventListener("pointermove", (event) => event.buttons || highlight.hover(this.centerAt(event), event));
    canvas.onpointerleave = (event) => highlight.hover(null, event);
    canvas.onclick = (event) => {
      const label = this.centerAt(event);
      if (label !== null) highlight.togglePin(label);
    };
    highlight.addEventListener("change", () => this.draw(), { signal });
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  /** @param {MouseEvent} event */
  saveIfAsked(event) {
    const kind = closest(event, "[data-save-cube]")?.dataset.saveCube;
    if (kind) saveSlide((slide) => this.drawOn(slide), kind);
  }

  /** @param {MouseEvent} event */
  centerAt({ offsetX, offsetY }) {
    const distances = this.centerPixels.map(([x, y]) => Math.hypot(x - offsetX, y - offsetY));
    const nearest = Math.min(...distances);
    return nearest < HOVER_PIXELS ? distances.indexOf(nearest) : null;
  }

  /** @param {ScatterData} data */
  update(data) {
    this.data = data;
    this.buttons.hidden = !data.hasButtons;
    this.legend.replaceChildren();
    data.methods?.forEach(({ name, color }, index) => {
      const entry = add(this.legend, "span");
      const key = add(entry, "canvas");
      entry.append(name);
      drawMarker(chartSurface(key), [14, 14], index, color, 9);
    });
    add(this.legend, "span", "", `${data.caption} Drag to turn.`);
    this.draw();
  }

  /** @param {import("../shared/slide.js").Slide} slide */
  drawOn(slide) {
    const { data } = this;
    if (data) {
      drawCube(slide.surface([0, 0, 820, SLIDE.height], 26), this.camera, data, data, data.centers);
      const key = slide.surface([830, slide.write(data.caption, 80, 26, 840, 400), 450, 500]);
      data.methods?.forEach(({ name, color }, index) => {
        drawMarker(key, [30, 40 + 48 * index], index, color, 16);
        key.text(name, [66, 40 + 48 * index], { size: 1, align: "left" });
      });
    }
    return "kseg-cube";
  }

  draw() {
    const { canvas, data } = this;
    canvas.dataset.lit = String(highlight.label ?? "");
    if (data) this.centerPixels = drawCube(chartSurface(canvas), this.camera, data, data, data.centers, highlight.label);
  }
}
