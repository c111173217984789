// Streamlit's uploader takes time with the square of the number of files, and forgets those that
// fail. So files are counted and announced first, and then handed to it in portions.
const ZONE = ".st-key-intake [data-testid=stFileUploaderDropzone]";
const PORTION = 60;
const PATIENCE_MILLISECONDS = 8000;
const pause = () => new Promise((wake) => setTimeout(wake, 50));

async function filesUnder(entry) {
  if (entry.isFile) return [new File([await new Promise((got) => entry.file(got))], entry.fullPath.slice(1))];
  const [reader, found] = [entry.createReader(), []];
  for (let some; (some = await new Promise((got) => reader.readEntries(got))).length; ) {
    for (const one of some) found.push(...(await filesUnder(one)));
  }
  return found;
}

// The uploader is replaced when it has delivered. Null if that no longer seems to be coming.
async function freshInput(used) {
  for (let since = performance.now(); performance.now() - since < PATIENCE_MILLISECONDS; await pause()) {
    const input = document.querySelector(`${ZONE} input:enabled`);
    if (input && input !== used && isIdle()) return input;
    const isSending = document.querySelector("[data-testid=stFileChipIconSpinner]");
    if (!isConnected() || (input && (!isIdle() || isSending))) since = performance.now();
  }
  return null;
}

async function feed(files, bar) {
  document.body.dataset.feeding = "";
  Object.assign(bar, { hidden: false, max: files.length });
  let input = await freshInput(null);
  for (let start = 0; input && start < files.length; start += PORTION) {
    bar.value = start;
    giveFiles(input, files.slice(start, start + PORTION), true);
    input = await freshInput(input);
  }
  bar.hidden = true;
  delete document.body.dataset.feeding;
}

export default function (component) {
  const { parentElement: root, data } = component;
  const box = outbox(component);
  root.bar ??= Object.assign(add(root, "progress"), { hidden: true, ariaLabel: "Adding the files" });
  const announce = (files) => {
    const bytes = files.reduce((sum, file) => sum + file.size, 0);
    const fits = files.length <= data.files && bytes <= data.bytes;
    box.send(fits ? { files: files.map((file) => [file.webkitRelativePath || file.name, file.size]) } : { count: files.length, bytes });
    return fits;
  };
  const onChoice = async (event) => {
    if (event.isPortion || !event.target.closest?.(ZONE)) return;
    const entries = [...(event.dataTransfer?.items ?? [])].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    const hasFolder = entries.some((entry) => entry.isDirectory);
    let files = [...(event.dataTransfer ?? event.target).files];
    const isFew = !hasFolder && files.length <= PORTION && !("feeding" in document.body.dataset);
    if (!files.length || (isFew && announce(files))) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (event.dataTransfer) event.target.dispatchEvent(new DragEvent("dragleave", { bubbles: true }));
    else event.target.value = "";
    if (hasFolder) files = (await Promise.all(entries.map(filesUnder))).flat();
    if (!isFew && announce(files)) root.queue = Promise.resolve(root.queue).then(() => feed(files, root.bar));
  };
  window.ksegAnnouncer?.abort();
  const { signal } = (window.ksegAnnouncer = new AbortController());
  for (const type of ["change", "drop"]) addEventListener(type, onChoice, { capture: true, signal });
}
