const TEXT_FIELD = `textarea, [contenteditable],
  input:not([type=checkbox], [type=radio], [type=range], [type=file], [type=color], [role=combobox][aria-expanded=false])`;

function shortcutOf(event) {
  if (!(event.ctrlKey || event.metaKey) || event.altKey) return null;
  // On a keyboard without Latin letters, the key's position counts.
  const letter = /^[ -~]$/.test(event.key) ? event.key.toUpperCase() : event.code.replace("Key", "");
  if (letter === "Z") return event.shiftKey ? "redo" : "undo";
  return letter === "Y" && event.ctrlKey ? "redo" : null;
}

export default function (component) {
  const { parentElement: root, data } = component;
  const box = outbox(component);
  if (!root.bar) {
    root.bar = add(root, "div", "bar history");
    root.undo = button(root.bar, "Undo", () => box.send({ kind: "undo" }));
    root.redo = button(root.bar, "Redo", () => box.send({ kind: "redo" }));
    [root.undo.className, root.redo.className] = ["undo", "redo"];
  }
  root.undo.title = data.undo ? `Undo: ${data.undo}` : "Undo";
  root.redo.title = data.redo ? `Redo: ${data.redo}` : "Redo";
  const refresh = () => {
    root.undo.disabled = !data.undo && !(window.ksegViewer?.stage.isConnected && ksegViewer.box.acts.length);
    root.redo.disabled = !data.redo;
  };
  refresh();
  window.ksegHistory?.listening.abort();
  const listening = new AbortController();
  window.ksegHistory = { root, data, refresh, listening };
  const onKey = (event) => {
    const kind = shortcutOf(event);
    if (!kind || !root.isConnected || event.composedPath()[0].matches(TEXT_FIELD)) return;
    event.preventDefault();
    box.send({ kind });
  };
  addEventListener("keydown", onKey, { capture: true, signal: listening.signal });
}
