// @ts-check
// Streamlit's uploader takes time with the square of the number of files, and forgets those that
// fail. So files are counted and announced first, and then handed to it in chunks.
import { isConnected, isIdle } from "../shared/connection.js";
import { add, closest } from "../shared/dom.js";
import { DROP_ZONE, filesOf, giveFiles, isChunk } from "../shared/uploader.js";

const ZONE = `.st-key-intake ${DROP_ZONE}`;
const CHUNK_FILES = 60;
const TIMEOUT_MILLISECONDS = 8000;
const pause = () => new Promise((resolve) => setTimeout(resolve, 50));

/** @param {FileSystemEntry} entry @returns {Promise<File[]>} */
async function filesUnder(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve) => /** @type {FileSystemFileEntry} */ (entry).file(resolve));
    return [new File([file], entry.fullPath.slice(1))];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  /** @type {() => Promise<FileSystemEntry[]>} */
  const readSome = () => new Promise((resolve) => reader.readEntries(resolve));
  const files = [];
  for (let children = await readSome(); children.length; children = await readSome()) {
    for (const child of children) files.push(...(await filesUnder(child)));
  }
  return files;
}

/**
 * The uploader is replaced when it has delivered. Null if that no longer seems to be coming.
 * @param {HTMLInputElement | null} used
 */
async function nextInput(used) {
  for (let since = performance.now(); performance.now() - since < TIMEOUT_MILLISECONDS; await pause()) {
    const input = document.querySelector(`${ZONE} input:enabled`);
    if (input instanceof HTMLInputElement && input !== used && isIdle()) return input;
    const isSending = document.querySelector("[data-testid=stFileChipIconSpinner]");
    if (!isConnected() || (input && (!isIdle() || isSending))) since = performance.now();
  }
  return null;
}

export class ChunkedUpload {
  limits = { files: 0, bytes: 0 };
  queue = Promise.resolve();

  /** @param {Mount} mount */
  constructor({ root, outbox, signal }) {
    this.outbox = outbox;
    this.progress = Object.assign(add(root, "progress"), { hidden: true, ariaLabel: "Adding the files" });
    for (const type of ["change", "drop"]) addEventListener(type, (event) => this.onChoice(event), { capture: true, signal });
  }

  /** @param {{files: number, bytes: number}} limits */
  update(limits) {
    this.limits = limits;
  }

  /**
   * Tells the page of the files, and returns whether they are within its limits.
   * @param {File[]} files
   */
  announce(files) {
    const bytes = files.reduce((sum, file) => sum + file.size, 0);
    const fits = files.length <= this.limits.files && bytes <= this.limits.bytes;
    if (fits) this.outbox.send({ files: files.map((file) => [file.webkitRelativePath || file.name, file.size]) });
    else this.outbox.send({ count: files.length, bytes });
    return fits;
  }

  /** @param {Event} event */
  async onChoice(event) {
    if (isChunk(event) || !closest(event, ZONE)) return;
    const items = event instanceof DragEvent ? [...(event.dataTransfer?.items ?? [])] : [];
    const entries = items.flatMap((item) => item.webkitGetAsEntry() ?? []);
    const hasFolder = entries.some((entry) => entry.isDirectory);
    let files = filesOf(event);
    const isOneChunk = !hasFolder && files.length <= CHUNK_FILES && !("feeding" in document.body.dataset);
    if (!files.length || (isOneChunk && this.announce(files))) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (event instanceof DragEvent) event.target?.dispatchEvent(new DragEvent("dragleave", { bubbles: true }));
    else if (event.target instanceof HTMLInputElement) event.target.value = "";
    if (hasFolder) files = (await Promise.all(entries.map(filesUnder))).flat();
    if (!isOneChunk && this.announce(files)) this.queue = this.queue.then(() => this.upload(files));
  }

  /** @param {File[]} files */
  async upload(files) {
    document.body.dataset.feeding = "";
    Object.assign(this.progress, { hidden: false, max: files.length });
    let input = await nextInput(null);
    for (let start = 0; input && start < files.length; start += CHUNK_FILES) {
      this.progress.value = start;
      giveFiles(input, files.slice(start, start + CHUNK_FILES), true);
      input = await nextInput(input);
    }
    this.progress.hidden = true;
    delete document.body.dataset.feeding;
  }
}
