// Streamlit adds a step to the history for every change of settings, so Back would never leave the page.
history.pushState = function (state, title, url) {
  const isSamePage = new URL(url, location).pathname === location.pathname;
  History.prototype[isSamePage ? "replaceState" : "pushState"].call(this, state, title, url);
};
// It also keeps /batch in the history, which would lead Back straight to Measure again.
if (!window.ksegPassesThrough) {
  window.ksegPassesThrough = true;
  const passThrough = (event) => {
    if (!location.pathname.endsWith("/batch")) return;
    event.stopImmediatePropagation();
    history.back();
  };
  addEventListener("popstate", passThrough, true);
}
