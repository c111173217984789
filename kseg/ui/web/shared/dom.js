// @ts-check

/**
 * Appends a new element.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Node} parent @param {Tag} tag @param {string | number} [text]
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function add(parent, tag, className = "", text = "") {
  const child = document.createElement(tag);
  child.className = className;
  child.textContent = String(text);
  return parent.appendChild(child);
}

/**
 * Appends a button. The label is its tooltip and its name for screen readers.
 * @param {Node} parent @param {string} text @param {((event: MouseEvent) => unknown) | null} onclick
 */
export function addButton(parent, text, onclick, label = text, className = "") {
  return Object.assign(add(parent, "button", className, text), { onclick, ariaLabel: label, title: label });
}

/** @param {HTMLElement} element @param {Point} point as fractions of the element's parent */
export function place(element, [x, y]) {
  element.style.left = `${100 * x}%`;
  element.style.top = `${100 * y}%`;
}

/** @param {Event} event @param {string} selector @returns {HTMLElement | null} */
export function closest({ target }, selector) {
  return target instanceof Element ? target.closest(selector) : null;
}

/**
 * The element at which an event began, even inside a shadow root.
 * @param {Event} event
 */
export function originOf(event) {
  const [origin] = event.composedPath();
  return origin instanceof Element ? origin : document.body;
}

/** @param {string} src */
export async function loadImage(src) {
  const image = new Image();
  image.src = src;
  await image.decode();
  return image;
}

/** @param {Blob} file @param {string} name */
export function saveFile(file, name) {
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
