const ZONE = ".st-key-intake [data-testid=stFileUploaderDropzone]";

async function filesUnder(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), (await new Promise((got) => entry.file(got))).size]];
  const [reader, found] = [entry.createReader(), []];
  for (let some; (some = await new Promise((got) => reader.readEntries(got))).length; ) {
    for (const one of some) found.push(...(await filesUnder(one)));
  }
  return found;
}

// Sees the files before Streamlit's uploader does, which would hang on too many.
export default function (component) {
  const { data } = component;
  const box = outbox(component);
  const isTaken = (files) => {
    const bytes = files.reduce((sum, [, size]) => sum + size, 0);
    const fits = files.length <= data.files && bytes <= data.bytes;
    box.send(fits ? { files } : { count: files.length, bytes });
    return fits;
  };
  const onChoice = (event) => {
    if (!event.target.closest?.(ZONE)) return;
    const entries = [...(event.dataTransfer?.items ?? [])].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    if (entries.some((entry) => entry.isDirectory)) {
      Promise.all(entries.map(filesUnder)).then((found) => box.send({ files: found.flat() }));
      return;
    }
    const files = [...(event.dataTransfer ?? event.target).files];
    if (!files.length || isTaken(files.map((file) => [file.webkitRelativePath || file.name, file.size]))) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (event.dataTransfer) event.target.dispatchEvent(new DragEvent("dragleave", { bubbles: true }));
    else event.target.value = "";
  };
  window.ksegAnnouncer?.abort();
  const { signal } = (window.ksegAnnouncer = new AbortController());
  for (const type of ["change", "drop"]) addEventListener(type, onChoice, { capture: true, signal });
}
