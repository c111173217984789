// @ts-check

/** Which cluster is highlighted, in the picture, the palette and the cube. It fires "change". */
class Highlight extends EventTarget {
  /** @type {number | null} */
  hovered = null;
  /** @type {number | null} */
  pinned = null;
  isPassing = false; // the pointer is on its way across the picture, which should not flicker

  get label() {
    return this.hovered ?? this.pinned;
  }

  /** @param {number | null} hovered @param {number | null} pinned @param {boolean} isPassing */
  #set(hovered, pinned, isPassing) {
    if (hovered === this.hovered && pinned === this.pinned && isPassing === this.isPassing) return;
    Object.assign(this, { hovered, pinned, isPassing });
    this.dispatchEvent(new Event("change"));
  }

  /** @param {number | null} label @param {PointerEvent} event */
  hover(label, event, isPassing = false) {
    if (event.pointerType !== "touch") this.#set(label, this.pinned, isPassing);
  }

  settle() {
    this.#set(this.hovered, this.pinned, false);
  }

  /** @param {number | null} label */
  togglePin(label) {
    this.#set(null, label === this.pinned ? null : label, false);
  }

  clear() {
    this.#set(null, null, this.isPassing);
  }
}

export const highlight = new Highlight();
