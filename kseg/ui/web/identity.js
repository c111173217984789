// Keeps what the server says of this browser and tab, for the next session to ask about.
window.ksegIdentity = $IDENTITY;
// The port is in the name because servers on one machine share their cookies.
document.cookie = `kseg-${location.port}=${ksegIdentity.visitor}; Path=/; SameSite=Strict${location.protocol === "https:" ? "; Secure" : ""}`;
window.name = ksegIdentity.tab; // It outlasts a reload, and other tabs have their own.

// Only a fresh load takes the pictures out of a tab's memory.
window.ksegTabs ??= new BroadcastChannel("kseg-forget");
// The Undo bar, where there is one, has later news than the start of the run.
window.onbeforeunload = (event) => {
  if ((window.ksegHistory?.root.isConnected ? ksegHistory.data : ksegIdentity).isUnsaved) event.preventDefault();
};
ksegTabs.onmessage = () => {
  window.onbeforeunload = null;
  location.replace(location.pathname);
};
if (ksegIdentity.isForgotten) {
  ksegTabs.postMessage("");
  ksegTabs.onmessage();
}
