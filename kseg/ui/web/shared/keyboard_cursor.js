// @ts-check
import { clamp } from "./geometry.js";
import { ZOOM_STEP } from "./zoom_pan.js";

/** @type {Record<string, Point | undefined>} */
export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
/** @type {Record<string, number | undefined>} */
export const ZOOM_KEYS = { "+": 1, "=": 1, "-": -1 };
const [STEP, FINE_STEP] = [0.04, 0.005];

/** A point on a picture that the arrows move and Enter picks. A viewport follows it and zooms on it. */
export class KeyboardCursor {
  point = [0.5, 0.5];

  /**
   * @param {(point: Point) => unknown} onMove
   * @param {(point: Point) => unknown} onPick
   * @param {import("./zoom_pan.js").Viewport} [viewport]
   */
  constructor(onMove, onPick, viewport) {
    this.onMove = onMove;
    this.onPick = onPick;
    this.viewport = viewport;
  }

  /** @param {Point} point */
  moveTo(point) {
    this.point = point.map((value) => clamp(value, 0, 0.999));
    this.onMove(this.point);
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (event.ctrlKey || event.metaKey) return;
    const { viewport } = this;
    const [arrow, zoom] = [ARROWS[event.key], ZOOM_KEYS[event.key]];
    if (arrow) {
      const step = (event.shiftKey ? FINE_STEP : STEP) / (viewport?.zoom ?? 1);
      this.moveTo(this.point.map((value, axis) => value + arrow[axis] * step));
      viewport?.centerOn(this.point);
    } else if (zoom && viewport) {
      viewport.zoomBy(ZOOM_STEP ** zoom, this.point);
    } else if (event.key === "Enter" || event.key === " ") {
      if (!event.repeat) this.onPick(this.point);
    } else return;
    event.preventDefault();
  }
}
