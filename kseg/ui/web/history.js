// A change of settings rewrites the address without adding a step, so Back leaves the page.
history.pushState = function (state, title, url) {
  const isSamePage = new URL(url, location).pathname === location.pathname;
  History.prototype[isSamePage ? "replaceState" : "pushState"].call(this, state, title, url);
};
