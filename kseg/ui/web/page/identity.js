// @ts-check
// Keeps what the server says of this browser and tab, for the next session to ask about.
import { reloadWithoutAsking } from "./unsaved_guard.js";

const otherTabs = new BroadcastChannel("kseg-forget");

// Only a fresh load takes the pictures out of a tab's memory.
const forget = () => reloadWithoutAsking(location.pathname);

function storeIdentity() {
  const identity = window.ksegIdentity;
  if (!identity) return;
  const secure = location.protocol === "https:" ? "; Secure" : "";
  // The port is in the name because servers on one machine share their cookies.
  document.cookie = `kseg-${location.port}=${identity.visitor}; Path=/; SameSite=Strict${secure}`;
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
