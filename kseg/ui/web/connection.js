// The state of Streamlit's connection, and a way to hand files to one of its uploaders.
const isConnected = () => Boolean(document.querySelector("[data-test-connection-state=CONNECTED]"));
const isIdle = () => isConnected() && Boolean(document.querySelector("[data-test-script-state=notRunning]"));

function giveFiles(input, files, isPortion) {
  const transfer = new DataTransfer();
  for (const file of files) transfer.items.add(file);
  input.files = transfer.files;
  input.dispatchEvent(Object.assign(new Event("change", { bubbles: true }), { isPortion }));
}
