// Streamlit acts on a download or a page link at once, so a value typed just before is missing
// from the file or lost. Such a click is held until the page has caught up.
if (!window.ksegIsPatient) {
  window.ksegIsPatient = true;
  const SENDING_MILLISECONDS = 400; // a control may wait this long before it reports a change
  const LONGEST_WAIT_TO_LEAVE = 1000;
  const HELD = "[data-testid=stDownloadButton] button, [data-testid=stPageLink] a, [data-testid$=NavLink]";
  let edited = -Infinity;
  let isUnsent = false;
  let replaying = null;
  const sinceEdit = () => performance.now() - edited;
  const isRunning = () => !document.querySelector("[data-test-script-state=notRunning]");
  const onEdit = (event) => {
    if (event.type === "input") isUnsent = true;
    if (event.type === "focusout" ? isUnsent : !event.target.closest?.(HELD)) edited = performance.now();
    if (event.type === "focusout") isUnsent = false;
  };
  for (const type of ["input", "focusout", "keyup", "pointerup"]) addEventListener(type, onEdit, true);

  const onClick = (event) => {
    const pressed = event.target.closest?.(HELD);
    if (!pressed || pressed === replaying || event.ctrlKey || event.metaKey || event.shiftKey) return;
    const isLink = pressed.matches("a");
    const mustWait = () =>
      sinceEdit() < SENDING_MILLISECONDS || (isRunning() && !(isLink && sinceEdit() > LONGEST_WAIT_TO_LEAVE));
    if (!mustWait()) return;
    event.preventDefault();
    event.stopPropagation();
    if (pressed.ariaBusy) return;
    pressed.ariaBusy = "true";
    const timer = setInterval(() => {
      if (mustWait()) return;
      clearInterval(timer);
      pressed.ariaBusy = null;
      // The run may have rebuilt it.
      const isSame = (other) => other.textContent === pressed.textContent;
      replaying = pressed.isConnected ? pressed : [...document.querySelectorAll(HELD)].find(isSame);
      replaying?.click();
      replaying = null;
    }, 50);
  };
  addEventListener("click", onClick, true);
}
