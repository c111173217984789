// @ts-check
// Has the browser ask before a tab with unsaved work is closed or reloaded.
import { closest } from "../shared/dom.js";

/** @type {{isUnsaved: boolean, signal: AbortSignal} | undefined} */
let report;
let isLeavingOnPurpose = false;

/**
 * Until the signal aborts, this overrides the identity, which dates from the start of a run.
 * @param {boolean} isUnsaved @param {AbortSignal} signal
 */
export function setUnsaved(isUnsaved, signal) {
  report = { isUnsaved, signal };
}

/** @param {string} [url] */
export function reloadWithoutAsking(url) {
  isLeavingOnPurpose = true;
  if (url) location.replace(url);
  else location.reload();
}

export function guardUnsavedWork() {
  // A notice's link loads one of kseg's own pages afresh.
  addEventListener("click", (event) => {
    isLeavingOnPurpose = Boolean(closest(event, ".notice a")) && !(event.ctrlKey || event.metaKey || event.shiftKey);
  });
  addEventListener("beforeunload", (event) => {
    const latest = report && !report.signal.aborted ? report : window.ksegIdentity;
    if (latest?.isUnsaved && !isLeavingOnPurpose) event.preventDefault();
  });
  addEventListener("pageshow", () => (isLeavingOnPurpose = false));
}
