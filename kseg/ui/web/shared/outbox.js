// @ts-check
import { isIdle } from "./connection.js";

const RESEND_MILLISECONDS = 1000;
const SENDER = Math.random().toString(36).slice(2);

// Acts are numbered across components, so that the page takes them in the order they were made.
let actCount = 0;
let postCount = 0;
/** @type {Set<Outbox>} */
const outboxes = new Set();

/** Fires "change" when an act is sent or confirmed. */
export const outboxEvents = new EventTarget();

/** @param {string} name a component's */
export const hasUnconfirmedActs = (name) => [...outboxes].some(({ component, acts }) => component.name === name && acts.length);

/**
 * A component's acts, sent again until the page confirms them: a dropped connection loses
 * messages, and a new session takes the first value that it gets for the initial state.
 */
export class Outbox {
  /** @type {Act[]} */
  acts = [];
  #timer = 0;

  /** @param {StreamlitComponent} component @param {AbortSignal} signal */
  constructor(component, signal) {
    this.component = component;
    outboxes.add(this);
    signal.addEventListener("abort", () => {
      outboxes.delete(this);
      this.#setActs([]);
    });
  }

  /** @param {StreamlitComponent} component */
  update(component) {
    this.component = component;
    const confirmed = component.data.done?.[SENDER] ?? 0;
    this.#setActs(this.acts.filter((act) => act.number > confirmed));
  }

  /** @param {Act} act */
  send(act) {
    if (!outboxes.has(this)) return;
    this.#setActs([...this.acts, { ...act, number: ++actCount, owner: this.component.data.owner }]);
    this.#post();
  }

  #post() {
    // The attempt makes each value a new one, as Streamlit calls back only on a change.
    this.component.setStateValue("acts", { sender: SENDER, attempt: ++postCount, acts: this.acts });
  }

  /** @param {Act[]} acts */
  #setActs(acts) {
    this.acts = acts;
    clearInterval(this.#timer);
    if (acts.length) this.#timer = setInterval(() => isIdle() && this.#post(), RESEND_MILLISECONDS);
    outboxEvents.dispatchEvent(new Event("change"));
  }
}
