// @ts-check

/** @param {HTMLCanvasElement} canvas */
export const contextOf = (canvas) => /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

/**
 * Clears a canvas at the screen's resolution, and returns a context that works in CSS pixels.
 * @param {HTMLCanvasElement} canvas @param {number} width @param {number} height
 */
export function clearCanvas(canvas, width, height) {
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = contextOf(canvas);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.lineCap = pen.lineJoin = "round";
  pen.textBaseline = "middle";
  pen.imageSmoothingQuality = "high";
  return pen;
}

/**
 * @typedef {ReturnType<typeof chartSurface>} Surface
 * @typedef {number[]} Box left, top, width and height
 */

/**
 * Clears a canvas, and returns the page's type size and colours, with functions that draw on it.
 * @param {HTMLCanvasElement} canvas
 */
export function chartSurface(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const pen = clearCanvas(canvas, width, height);
  const style = getComputedStyle(canvas);
  const em = parseFloat(style.fontSize);
  const paper = style.getPropertyValue("--st-background-color");
  const accent = style.getPropertyValue("--st-primary-color");
  /** @param {Point[]} points @param {string} color @param {number} thickness @param {number[]} [dash] */
  const line = (points, color, thickness, dash = []) => {
    pen.beginPath();
    points.forEach(([x, y]) => pen.lineTo(x, y));
    pen.setLineDash(dash);
    Object.assign(pen, { strokeStyle: color, lineWidth: thickness }).stroke();
  };
  /** @param {Point} center @param {number} radius @param {string} fill @param {number[]} [dash] */
  const disc = ([x, y], radius, fill, edge = "", thickness = 1, dash = []) => {
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.setLineDash(dash);
    if (fill) Object.assign(pen, { fillStyle: fill }).fill();
    if (edge) Object.assign(pen, { strokeStyle: edge, lineWidth: thickness }).stroke();
  };
  /** @param {Point[]} points @param {string} color */
  const area = (points, color) => {
    pen.beginPath();
    points.forEach(([x, y]) => pen.lineTo(x, y));
    Object.assign(pen, { fillStyle: color }).fill();
  };
  /** @param {string | number} words @param {Point} position */
  const text = (words, [x, y], { size = 0.8, align = "center", color = style.color, isUpright = false } = {}) => {
    pen.save();
    pen.translate(x, y);
    if (isUpright) pen.rotate(-Math.PI / 2);
    pen.setLineDash([]);
    Object.assign(pen, { font: `600 ${size * em}px ${style.fontFamily}`, textAlign: align });
    Object.assign(pen, { strokeStyle: paper, lineWidth: 4 }).strokeText(String(words), 0, 0);
    Object.assign(pen, { fillStyle: color }).fillText(String(words), 0, 0);
    pen.restore();
  };
  /** @param {HTMLImageElement} source @param {Box} box */
  const image = (source, [x, y, across, down], opacity = 1) => {
    if (source.naturalWidth) Object.assign(pen, { globalAlpha: opacity }).drawImage(source, x, y, across, down);
    pen.globalAlpha = 1;
  };
  /** @param {Box} box @param {() => unknown} draw */
  const clipped = ([x, y, across, down], draw) => {
    pen.save();
    pen.beginPath();
    pen.rect(x, y, across, down);
    pen.clip();
    draw();
    pen.restore();
  };
  return { width, height, em, ink: style.color, paper, accent, line, area, disc, text, image, clipped };
}
