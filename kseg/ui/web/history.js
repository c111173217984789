// Streamlit adds a step to the history for every change of settings, so Back would never leave the page.
history.pushState = function (state, title, url) {
  const isSamePage = new URL(url, location).pathname === location.pathname;
  History.prototype[isSamePage ? "replaceState" : "pushState"].call(this, state, title, url);
  window.ksegPath = location.pathname;
};
// It also keeps /batch in the history, which would lead Back straight to Measure again. If that
// redirect outran this script, Measure is there twice as well.
if (!window.ksegPassesThrough) {
  window.ksegPassesThrough = true;
  window.ksegPath = location.pathname;
  const passThrough = (event) => {
    const isRepeat = location.pathname === window.ksegPath && location.pathname.endsWith("/measure");
    window.ksegPath = location.pathname;
    if (!isRepeat && !location.pathname.endsWith("/batch")) return;
    event.stopImmediatePropagation();
    history.back();
  };
  addEventListener("popstate", passThrough, true);
}
