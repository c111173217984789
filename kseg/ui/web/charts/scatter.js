// @ts-check
import { chartSurface } from "../shared/canvas.js";
import { add } from "../shared/dom.js";
import { highlight } from "../shared/highlight.js";
import { drawCube, drawMarker, INITIAL_CAMERA, steerCube } from "./cube.js";

const HOVER_PIXELS = 20;

/**
 * @import { Cloud, Marks } from "./cube.js"
 * @typedef {Cloud & Marks & {centers: number[][], caption: string}} ScatterData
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
  centerAt({ offsetX, offsetY }) {
    const distances = this.centerPixels.map(([x, y]) => Math.hypot(x - offsetX, y - offsetY));
    const nearest = Math.min(...distances);
    return nearest < HOVER_PIXELS ? distances.indexOf(nearest) : null;
  }

  /** @param {ScatterData} data */
  update(data) {
    this.data = data;
    this.legend.replaceChildren();
    data.methods?.forEach(({ name, color }, index) => {
      const entry = add(this.legend, "span");
      const key = add(entry, "canvas");
      entry.append(name);
      drawMarker(chartSurface(key), [14, 14], index, color, 9);
    });
    add(this.legend, "span", "", data.caption);
    this.draw();
  }

  draw() {
    const { canvas, data } = this;
    canvas.dataset.lit = String(highlight.label ?? "");
    if (data) this.centerPixels = drawCube(canvas, this.camera, data, data, data.centers, highlight.label);
  }
}
