// @ts-check
import { setUnsaved } from "../page/unsaved_guard.js";
import { add, addButton, originOf } from "../shared/dom.js";
import { hasUnconfirmedActs, outboxEvents } from "../shared/outbox.js";

const TEXT_FIELD = `textarea, [contenteditable],
  input:not([type=checkbox], [type=radio], [type=range], [type=file], [type=color], [role=combobox][aria-expanded=false])`;

/** @param {KeyboardEvent} event */
function shortcutOf(event) {
  if (!(event.ctrlKey || event.metaKey) || event.altKey) return null;
  // On a keyboard without Latin letters, the key's position counts.
  const letter = /^[ -~]$/.test(event.key) ? event.key.toUpperCase() : event.code.replace("Key", "");
  if (letter === "Z") return event.shiftKey ? "redo" : "undo";
  return letter === "Y" && event.ctrlKey ? "redo" : null;
}

/** Undo and Redo, as buttons and as keys that work all over the page. */
export class UndoBar {
  steps = { undo: "", redo: "" };

  /** @param {Mount} mount */
  constructor({ root, outbox, signal }) {
    const bar = add(root, "div", "bar history");
    this.undo = addButton(bar, "Undo", () => outbox.send({ kind: "undo" }), "Undo", "undo");
    this.redo = addButton(bar, "Redo", () => outbox.send({ kind: "redo" }), "Redo", "redo");
    /** @param {KeyboardEvent} event */
    const onKey = (event) => {
      const kind = shortcutOf(event);
      if (!kind || originOf(event).matches(TEXT_FIELD)) return;
      event.preventDefault();
      outbox.send({ kind });
    };
    addEventListener("keydown", onKey, { capture: true, signal });
    outboxEvents.addEventListener("change", () => this.enableButtons(), { signal });
    this.signal = signal;
  }

  /** @param {{undo: string, redo: string, isUnsaved: boolean}} data */
  update({ undo, redo, isUnsaved }) {
    this.steps = { undo, redo };
    this.undo.title = undo ? `Undo: ${undo}` : "Undo";
    this.redo.title = redo ? `Redo: ${redo}` : "Redo";
    this.enableButtons();
    setUnsaved(isUnsaved, this.signal);
  }

  enableButtons() {
    this.undo.disabled = !this.steps.undo && !hasUnconfirmedActs("kseg_measure_viewer");
    this.redo.disabled = !this.steps.redo;
  }
}
