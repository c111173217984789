// @ts-check
// The state of Streamlit's connection, and the addresses of the files that it serves.
const APP_ROOT = new URL("../../../../", import.meta.url); // above _stcore/bidi-components/NAME/shared/

export const isConnected = () => Boolean(document.querySelector("[data-test-connection-state=CONNECTED]"));
export const isRunning = () => !document.querySelector("[data-test-script-state=notRunning]");
export const isIdle = () => isConnected() && !isRunning();

/** @param {string} path from `internals.served`, or else a data URL */
export const servedUrl = (path) => new URL(path.replace(/^\//, ""), APP_ROOT).href;
