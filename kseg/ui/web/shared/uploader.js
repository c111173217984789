// @ts-check
// Reads the files chosen for one of Streamlit's uploaders, and hands files to one.
export const DROP_ZONE = "[data-testid=stFileUploaderDropzone]";

/** @type {WeakSet<Event>} */
const chunkEvents = new WeakSet();

/**
 * Whether the event carries a part of a larger choice, which has already been announced.
 * @param {Event} event
 */
export const isChunk = (event) => chunkEvents.has(event);

/** @param {Event} event a change or a drop */
export function filesOf(event) {
  const source = event instanceof DragEvent ? event.dataTransfer : /** @type {HTMLInputElement} */ (event.target);
  return [...(source?.files ?? [])];
}

/** @param {HTMLInputElement} input @param {File[]} files @param {boolean} asChunk */
export function giveFiles(input, files, asChunk) {
  const transfer = new DataTransfer();
  for (const file of files) transfer.items.add(file);
  input.files = transfer.files;
  const event = new Event("change", { bubbles: true });
  if (asChunk) chunkEvents.add(event);
  input.dispatchEvent(event);
}
