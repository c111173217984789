// @ts-check
// After a dropped connection Streamlit runs nothing, even in a new session, so downloads are dead
// and whatever was done in the gap is lost. This asks for a run, and says which tab is asking.
import { isConnected, isIdle } from "../shared/connection.js";
import { closest } from "../shared/dom.js";
import { DROP_ZONE, filesOf, giveFiles, isChunk } from "../shared/uploader.js";
import { keptKeys } from "./identity.js";

/**
 * By the uploader's class. An uploader that has delivered its files is replaced, under a new key.
 * @type {Map<string, {files: File[], isChunk: boolean, drops: number, isInGap: boolean}>}
 */
const chosenFiles = new Map();
let drops = 0;
let greetings = 0; // so that no two are equal, and the server hears of each

/** @param {Event} event */
function rememberFiles(event) {
  const uploader = closest(event, DROP_ZONE)?.closest("[class*=st-key-]")?.className.match(/st-key-\S+/)?.[0];
  if (!uploader) return;
  const files = filesOf(event);
  if (files.length) chosenFiles.set(uploader, { files, isChunk: isChunk(event), drops, isInGap: !isConnected() });
}

/** A restarted server uses the same keys again, and must not get files that were delivered before. */
function forgetDeliveredFiles() {
  for (const uploader of chosenFiles.keys()) {
    if (!document.querySelector(`.${uploader}`)) chosenFiles.delete(uploader);
  }
}

function offerFilesAgain() {
  for (const [uploader, choice] of chosenFiles) {
    if (choice.drops === drops && !choice.isInGap) continue; // They are on their way.
    chosenFiles.delete(uploader);
    const input = document.querySelector(`.${uploader} input[type=file]`);
    if (input instanceof HTMLInputElement) giveFiles(input, choice.files, choice.isChunk);
  }
}

export class Reconnect {
  wasConnected = isConnected();
  wentBackInGap = false;
  timer = 0;
  /** @type {StreamlitComponent | undefined} */
  component;

  /** @param {Mount} mount */
  constructor({ signal }) {
    for (const type of ["change", "drop"]) document.addEventListener(type, rememberFiles, { capture: true, signal });
    addEventListener("popstate", () => (this.wentBackInGap = !isConnected()), { capture: true, signal });
    const observer = new MutationObserver(() => this.onConnectionState());
    observer.observe(document.body, { subtree: true, attributeFilter: ["data-test-connection-state"] });
    signal.addEventListener("abort", () => observer.disconnect());
  }

  /** @param {{isAsked: boolean}} data @param {StreamlitComponent} component */
  update(data, component) {
    this.component = component;
    if (data.isAsked) this.greet();
  }

  greet() {
    this.component?.setStateValue("greeting", { keys: keptKeys(), tab: window.name, drops, number: ++greetings });
  }

  onConnectionState() {
    if (this.wasConnected === isConnected()) return;
    this.wasConnected = isConnected();
    clearInterval(this.timer);
    if (!this.wasConnected) {
      drops++;
      forgetDeliveredFiles();
      this.greet(); // It cannot be sent yet, but goes with any run that Streamlit asks for itself.
      return;
    }
    if (this.wentBackInGap) dispatchEvent(new PopStateEvent("popstate"));
    else this.greet();
    this.timer = setInterval(() => {
      if (window.ksegIdentity?.drops !== drops || !isIdle()) return;
      clearInterval(this.timer);
      offerFilesAgain();
    }, 200);
  }
}
