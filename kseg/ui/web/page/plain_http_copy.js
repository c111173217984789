// @ts-check
// A classroom's address is plain HTTP, where browsers have no navigator.clipboard for Streamlit's
// copy buttons to use.

/** @param {string} text */
async function writeText(text) {
  const field = Object.assign(document.createElement("textarea"), { value: text, readOnly: true });
  const focused = document.activeElement;
  (focused?.parentElement ?? document.body).append(field); // Focus outside a popover would shut it.
  field.select();
  document.execCommand("copy");
  if (focused instanceof HTMLElement) focused.focus();
  field.remove();
}

export function allowCopying() {
  if (!navigator.clipboard) Object.assign(navigator, { clipboard: { writeText } });
}
