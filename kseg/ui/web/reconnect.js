// After a dropped connection Streamlit runs nothing, even in a new session, so downloads are dead
// and whatever was done in the gap is lost. This asks for a run, and says which tab is asking.
const UPLOADER = /st-key-\S+/;

// By uploader. One that has delivered its files is replaced, under a new key.
const chosenFiles = (window.ksegChosenFiles ??= new Map());

function noteFiles(event) {
  const zone = event.target.closest?.("[data-testid=stFileUploaderDropzone]");
  const key = zone?.closest("[class*=st-key-]").className.match(UPLOADER)[0];
  const files = key ? [...(event.dataTransfer ?? event.target).files] : [];
  if (files.length) chosenFiles.set(key, { files, isPortion: event.isPortion, drops: window.ksegDrops ?? 0, isInGap: !isConnected() });
}

function offerFilesAgain() {
  for (const [key, { files, isPortion, drops, isInGap }] of chosenFiles) {
    if (drops === window.ksegDrops && !isInGap) continue; // They are on their way.
    chosenFiles.delete(key);
    const input = document.querySelector(`.${key} input[type=file]`);
    if (input) giveFiles(input, files, isPortion);
  }
}

export default function ({ data, setStateValue }) {
  const greet = () =>
    setStateValue("greeting", {
      tab: window.name,
      drops: window.ksegDrops ?? 0,
      hadFiles: Boolean(window.ksegIdentity?.hasFiles),
    });
  if (data.isAsked) greet();

  const unmounted = new AbortController();
  const listening = { capture: true, signal: unmounted.signal };
  let [wasConnected, wentBack, waiting] = [isConnected(), false, null];
  for (const type of ["change", "drop"]) document.addEventListener(type, noteFiles, listening);
  addEventListener("popstate", () => (wentBack = !isConnected()), listening);

  const observer = new MutationObserver(() => {
    if (wasConnected === isConnected()) return;
    wasConnected = isConnected();
    clearInterval(waiting);
    if (!wasConnected) {
      window.ksegDrops = (window.ksegDrops ?? 0) + 1;
      return greet(); // It cannot be sent yet, but goes with any run that Streamlit asks for itself.
    }
    if (wentBack) dispatchEvent(new PopStateEvent("popstate"));
    else greet();
    waiting = setInterval(() => {
      if (window.ksegIdentity?.drops !== window.ksegDrops || !isIdle()) return;
      clearInterval(waiting);
      offerFilesAgain();
    }, 200);
  });
  observer.observe(document.querySelector("[data-testid=stApp]"), { attributeFilter: ["data-test-connection-state"] });
  return () => {
    unmounted.abort();
    observer.disconnect();
  };
}
