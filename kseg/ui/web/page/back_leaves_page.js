// @ts-check
// Streamlit adds a step to the history for every change of settings, so Back would never leave the page.
// This is sent inline, as it must run before the first such change, which does not wait for main.js.
history.pushState = function (state, title, url) {
  const isSamePage = new URL(url ?? "", location.href).pathname === location.pathname;
  History.prototype[isSamePage ? "replaceState" : "pushState"].call(this, state, title, url);
};
