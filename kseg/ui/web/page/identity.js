// @ts-check
// Keeps what the server says of this browser and tab, for the next session to ask about.
import { reloadWithoutAsking } from "./unsaved_guard.js";

// The port is in the name because servers on one machine share their cookies.
const NAME = `kseg-${location.port}`;
const otherTabs = new BroadcastChannel("kseg-forget");

// Only a fresh load takes the pictures out of a tab's memory.
const forget = () => reloadWithoutAsking(location.pathname);

/**
 * A frame on another site may be denied storage.
 * @param {(storage: Storage) => string | null | void} use
 */
function withTabStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

export function keptKeys() {
  const cookies = document.cookie.split("; ").filter((cookie) => cookie.startsWith(`${NAME}=`));
  const others = [withTabStorage((storage) => storage.getItem(NAME)), window.ksegIdentity?.visitor];
  return [...cookies.map((cookie) => cookie.slice(NAME.length + 1)), ...others.filter(Boolean)];
}

/** @param {string} key */
function keepKey(key) {
  // A cookie, because it is all the tabs' and ends with the browser.
  const cookie = `${NAME}=${key}; Path=/`;
  document.cookie = `${cookie}; SameSite=Strict${location.protocol === "https:" ? "; Secure" : ""}`;
  if (window.top === window) return;
  // On another site that is refused. Chrome allows the first of these, and Safari the second.
  document.cookie = `${cookie}; SameSite=None; Secure; Partitioned`;
  withTabStorage((storage) => storage.setItem(NAME, key));
}

function storeIdentity() {
  const identity = window.ksegIdentity;
  if (!identity) return;
  keepKey(identity.visitor);
  window.name = identity.tab; // It outlasts a reload, and other tabs have their own.
  if (identity.isForgotten) {
    otherTabs.postMessage("");
    forget();
  }
}

export function keepIdentity() {
  otherTabs.onmessage = forget;
  addEventListener("kseg-identity", storeIdentity);
  storeIdentity();
}
