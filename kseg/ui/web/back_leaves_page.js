// Streamlit adds a step to the history for every change of settings, so Back would never leave the page.
history.pushState = function (state, title, url) {
  const isSamePage = new URL(url, location).pathname === location.pathname;
  History.prototype[isSamePage ? "replaceState" : "pushState"].call(this, state, title, url);
};
