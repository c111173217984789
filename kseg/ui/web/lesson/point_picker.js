// @ts-check
import { add, place } from "../shared/dom.js";
import { KeyboardCursor } from "../shared/keyboard_cursor.js";

const DRAG_STEP = 0.012; // of the picture

/**
 * @typedef {object} Gestures
 * @property {(point: Point) => unknown} pick
 * @property {(point: Point) => boolean} grabs whether a drag begins there
 * @property {(path: Point[]) => unknown} drag
 * @property {(path: Point[]) => unknown} drop
 * @property {(point: Point) => unknown} hover the cross has moved
 */

/**
 * Appends a picture on which a point is picked by mouse or keyboard, and things are dragged.
 * @param {HTMLElement} parent @param {Gestures} gestures
 */
export function addPointPicker(parent, gestures) {
  const box = Object.assign(add(parent, "div", "pointer"), { tabIndex: 0, role: "application" });
  const image = Object.assign(add(box, "img"), { alt: "", draggable: false });
  image.onload = () => box.style.setProperty("--ratio", String(image.naturalWidth / image.naturalHeight));
  const canvas = add(box, "canvas");
  const cross = add(box, "div", "cross");
  const cursor = new KeyboardCursor((point) => {
    place(cross, point);
    gestures.hover(point);
  }, gestures.pick);
  place(cross, cursor.point);
  /** @param {MouseEvent} event */
  const pointOf = ({ clientX, clientY }) => {
    const { left, top, width, height } = image.getBoundingClientRect();
    return [(clientX - left) / width, (clientY - top) / height];
  };
  /** @type {Point[]} */
  let path = [];
  box.onkeydown = (event) => cursor.onKey(event);
  box.onpointerdown = (event) => {
    path = [pointOf(event)];
    if (gestures.grabs(path[0])) box.setPointerCapture(event.pointerId);
  };
  box.onpointermove = (event) => {
    if (!box.hasPointerCapture(event.pointerId)) return;
    const [[x, y], [u, v]] = [pointOf(event), path[path.length - 1]];
    if (Math.hypot(x - u, y - v) < DRAG_STEP) return;
    path.push([x, y]);
    gestures.drag(path);
  };
  box.onpointerup = box.onpointercancel = () => path.length > 1 && gestures.drop(path);
  box.onclick = (event) => {
    if (event.detail > 1 || path.length > 1) return; // the end of a double click, or of a drag
    cursor.moveTo(pointOf(event));
    gestures.pick(cursor.point);
  };
  return { box, image, canvas, cursor };
}
