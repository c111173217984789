// After a laptop's sleep, Streamlit connects to a new session and runs nothing in it, so downloads
// are dead and the next change is lost. It does run the page after a step in the history.
if (!window.ksegWaking) {
  window.ksegWaking = new MutationObserver((changes) => {
    if (changes.at(-1).target.dataset.testConnectionState !== "CONNECTED") return;
    history.replaceState(history.state, "", location.pathname + location.search);
    dispatchEvent(new PopStateEvent("popstate"));
  });
  ksegWaking.observe(document.body, { subtree: true, attributeFilter: ["data-test-connection-state"] });
}
