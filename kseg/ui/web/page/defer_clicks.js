// @ts-check
// Streamlit acts on a download or a page link at once, so a value typed just before is missing
// from the file or lost. Such a click is deferred until the page has caught up.
import { isRunning } from "../shared/connection.js";
import { closest } from "../shared/dom.js";

const DEBOUNCE_MILLISECONDS = 400; // a control may wait this long before it reports a change
const LINK_TIMEOUT_MILLISECONDS = 1000;
const DEFERRED = "[data-testid=stDownloadButton] button, [data-testid=stPageLink] a, [data-testid$=NavLink]";

let editedAt = -Infinity;
let hasUnsentInput = false;
let isReplaying = false;

/** @param {Event} event */
function onEdit(event) {
  if (event.type === "input") hasUnsentInput = true;
  if (event.type === "focusout" ? hasUnsentInput : !closest(event, DEFERRED)) editedAt = performance.now();
  if (event.type === "focusout") hasUnsentInput = false;
}

/** @param {HTMLElement} clicked */
function mustWait(clicked) {
  const sinceEdit = performance.now() - editedAt;
  const hasTimedOut = clicked.matches("a") && sinceEdit > LINK_TIMEOUT_MILLISECONDS;
  return sinceEdit < DEBOUNCE_MILLISECONDS || (isRunning() && !hasTimedOut);
}

/** @param {HTMLElement} clicked */
function replay(clicked) {
  // The run may have rebuilt it.
  const candidates = clicked.isConnected ? [clicked] : [...document.querySelectorAll(DEFERRED)];
  const target = candidates.find((element) => element.textContent === clicked.textContent);
  isReplaying = true;
  if (target instanceof HTMLElement) target.click();
  isReplaying = false;
}

/** @param {MouseEvent} event */
function onClick(event) {
  const clicked = closest(event, DEFERRED);
  if (!clicked || isReplaying || event.ctrlKey || event.metaKey || event.shiftKey || !mustWait(clicked)) return;
  event.preventDefault();
  event.stopPropagation();
  if (clicked.ariaBusy) return;
  clicked.ariaBusy = "true";
  const timer = setInterval(() => {
    if (mustWait(clicked)) return;
    clearInterval(timer);
    clicked.ariaBusy = null;
    replay(clicked);
  }, 50);
}

export function deferClicks() {
  for (const type of ["input", "focusout", "keyup", "pointerup"]) addEventListener(type, onEdit, true);
  addEventListener("click", onClick, true);
}
