// @ts-check
import { add, place } from "../shared/dom.js";
import { KeyboardCursor } from "../shared/keyboard_cursor.js";

/**
 * Appends a picture on which a point is picked by mouse or keyboard.
 * @param {HTMLElement} parent @param {(point: Point) => unknown} onPick
 */
export function addPointPicker(parent, onPick) {
  const box = Object.assign(add(parent, "div", "pointer"), { tabIndex: 0, role: "application" });
  box.ariaLabel = "The picture. Arrow keys move the cross, Enter picks.";
  const image = Object.assign(add(box, "img"), { alt: "" });
  image.onload = () => box.style.setProperty("--ratio", String(image.naturalWidth / image.naturalHeight));
  const cross = add(box, "div", "cross");
  const cursor = new KeyboardCursor((point) => place(cross, point), onPick);
  cursor.moveTo(cursor.point);
  box.onkeydown = (event) => cursor.onKey(event);
  box.onclick = (event) => {
    if (event.detail > 1) return; // the second half of a double click
    const { left, top, width, height } = image.getBoundingClientRect();
    cursor.moveTo([(event.clientX - left) / width, (event.clientY - top) / height]);
    onPick(cursor.point);
  };
  return { box, image, cursor };
}
