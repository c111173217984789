// @ts-check

/** Tells the page when the window is so narrow that Streamlit shuts the sidebar. */
export class NarrowScreen {
  query = matchMedia("(max-width: 768px)");

  /** @param {Mount} mount */
  constructor({ outbox, signal }) {
    this.outbox = outbox;
    this.query.addEventListener("change", () => this.report(), { signal });
  }

  report() {
    this.outbox.send({ isNarrow: this.query.matches });
  }

  /** @param {{isNarrow: boolean}} data */
  update({ isNarrow }) {
    if (this.query.matches !== isNarrow && !this.outbox.acts.length) this.report();
  }
}
