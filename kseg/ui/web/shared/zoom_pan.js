// @ts-check
import { closest } from "./dom.js";
import { clamp, pixelsBetween } from "./geometry.js";

export const ZOOM_STEP = 2;
export const CLICK_PIXELS = 6; // a press that moves less is a click
const MAX_ZOOM = 16;

/** The part of a picture that is in view, in one pane or in several of the same size. */
export class Viewport {
  zoom = 1;
  center = [0.5, 0.5];
  aspectRatio = 1.5;

  /** @param {HTMLElement[]} panes @param {() => unknown} onChange */
  constructor(panes, onChange) {
    this.panes = panes;
    this.onChange = onChange;
    new ResizeObserver(() => this.refresh()).observe(panes[0]);
  }

  get paneSize() {
    return [this.panes[0].clientWidth, this.panes[0].clientHeight];
  }

  get pictureSize() {
    const [paneWidth, paneHeight] = this.paneSize;
    const width = Math.min(paneWidth, paneHeight * this.aspectRatio) * this.zoom;
    return [width, width / this.aspectRatio];
  }

  /** Where the picture lies in a pane, in CSS pixels. */
  get pictureBox() {
    const { paneSize, pictureSize } = this;
    const [left, top] = pictureSize.map((length, axis) => paneSize[axis] / 2 - this.center[axis] * length);
    return { left, top, width: pictureSize[0], height: pictureSize[1] };
  }

  /** @param {{clientX: number, clientY: number}} position */
  pointAt({ clientX, clientY }) {
    const boxes = this.panes.map((pane) => pane.getBoundingClientRect());
    const box = boxes.findLast(({ left, top }) => clientX >= left && clientY >= top) ?? boxes[0];
    const offsets = [clientX - box.left - box.width / 2, clientY - box.top - box.height / 2];
    return this.pictureSize.map((length, axis) => this.center[axis] + offsets[axis] / length);
  }

  /** @param {number} factor @param {Point} anchor stays where it is on the screen */
  zoomBy(factor, anchor = this.center) {
    const before = this.zoom;
    this.zoom = before * factor < 1.001 ? 1 : Math.min(before * factor, MAX_ZOOM);
    this.centerOn(anchor.map((value, axis) => value + ((this.center[axis] - value) * before) / this.zoom));
  }

  fit() {
    this.zoomBy(0);
  }

  /** @param {Point} pixels */
  panBy(pixels) {
    this.centerOn(this.pictureSize.map((length, axis) => this.center[axis] - pixels[axis] / length));
  }

  /** @param {Point} point as near as the picture's edges allow */
  centerOn(point) {
    const { paneSize, pictureSize } = this;
    if (!pictureSize[0]) return;
    this.center = point.map((value, axis) => {
      const margin = Math.min(0.5, paneSize[axis] / pictureSize[axis] / 2);
      return clamp(value, margin, 1 - margin);
    });
    this.onChange();
  }

  refresh() {
    this.centerOn(this.center);
  }
}

/**
 * @typedef {object} Press One pointer, from when it goes down.
 * @property {PointerEvent} start
 * @property {EventTarget | null} target
 * @property {boolean} hasMoved further than a click does
 *
 * @typedef {object} Gestures
 * @property {"pan" | "zoom"} wheel what a plain wheel does when zoomed in; until then it scrolls the page
 * @property {boolean} [anyButtonPans] whether the middle and right buttons do
 * @property {(event: PointerEvent) => unknown} onHover
 * @property {(press: Press) => unknown} [onPress]
 * @property {(event: PointerEvent, press: Press, pixels: Point) => unknown} onDrag
 * @property {(event: PointerEvent, press: Press) => unknown} onRelease
 * @property {() => unknown} [onCancel] when a press turns into a pinch or a scroll
 */

/**
 * Zooms and pans by pinch and wheel, and passes on what a single pointer does.
 * @param {HTMLElement} element @param {Viewport} viewport @param {Gestures} gestures
 */
export function trackGestures(element, viewport, gestures) {
  /** @type {Map<number, PointerEvent>} */
  const pointers = new Map();
  /** @type {Press | null} */
  let press = null;
  const cancel = () => {
    press = null;
    gestures.onCancel?.();
  };
  if (gestures.anyButtonPans) element.oncontextmenu = (event) => event.preventDefault();
  element.onpointerdown = (event) => {
    if ((event.button && !gestures.anyButtonPans) || closest(event, "button")) return;
    pointers.set(event.pointerId, event);
    element.setPointerCapture(event.pointerId);
    if (pointers.size > 1 || event.button) cancel();
    else {
      press = { start: event, target: event.target, hasMoved: false };
      gestures.onPress?.(press);
    }
  };
  element.onpointermove = (event) => {
    const previous = pointers.get(event.pointerId);
    if (!previous) {
      gestures.onHover(event);
      return;
    }
    pointers.set(event.pointerId, event);
    const pixels = [event.clientX - previous.clientX, event.clientY - previous.clientY];
    const other = [...pointers.values()].find((pointer) => pointer !== event);
    if (other) {
      const middle = { clientX: (event.clientX + other.clientX) / 2, clientY: (event.clientY + other.clientY) / 2 };
      viewport.panBy(pixels.map((length) => length / 2));
      viewport.zoomBy(pixelsBetween(event, other) / Math.max(1, pixelsBetween(previous, other)), viewport.pointAt(middle));
    } else if (press) {
      press.hasMoved ||= pixelsBetween(event, press.start) > CLICK_PIXELS;
      gestures.onDrag(event, press, pixels);
    } else viewport.panBy(pixels);
  };
  element.onpointerup = (event) => {
    if (pointers.delete(event.pointerId) && press) gestures.onRelease(event, press);
    press = null;
  };
  element.onpointercancel = (event) => {
    pointers.delete(event.pointerId);
    cancel();
  };
  /** @param {WheelEvent} event */
  const onWheel = (event) => {
    const isModified = event.ctrlKey || event.metaKey;
    if (!isModified && viewport.zoom === 1) return;
    event.preventDefault();
    if (isModified || gestures.wheel === "zoom") viewport.zoomBy(Math.exp(-clamp(event.deltaY, -30, 30) / 100), viewport.pointAt(event));
    else viewport.panBy([-event.deltaX, -event.deltaY]);
  };
  element.addEventListener("wheel", onWheel, { passive: false });
}
