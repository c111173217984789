// @ts-check
import { add, addButton } from "../shared/dom.js";

/** The error for each k, in which each column is a button. */
export class ErrorCurve {
  /** @param {Mount} mount */
  constructor({ root, outbox }) {
    this.root = root;
    this.outbox = outbox;
    this.box = add(root, "div", "map");
  }

  /** @param {{ks: number[], errors: number[], suggested: number, current: number}} data */
  update(data) {
    const focused = this.root.activeElement?.getAttribute("data-k");
    this.box.replaceChildren();
    add(this.box, "b", "", "↑ RMSE (levels), from zero");
    const plot = add(this.box, "div", "plot");
    const heights = data.errors.map((error) => (82 * error) / (Math.max(...data.errors) || 1));
    const points = heights.map((height, column) => [column + 0.5, 100 - height]).join(" ");
    plot.innerHTML = `<svg viewBox="0 0 ${heights.length} 100" preserveAspectRatio="none"><polyline points="${points}"/></svg>`;
    data.ks.forEach((k, column) => {
      const [error, isSuggested] = [data.errors[column], k === data.suggested];
      const label = `${k} clusters; RMSE ${error.toFixed(2)}${isSuggested ? "; suggested" : ""}`;
      const cell = addButton(plot, "", () => this.outbox.send({ k }), label);
      cell.ariaPressed = String(k === data.current);
      cell.dataset.k = String(k);
      add(cell, "span", "dot", error.toFixed(1)).style.bottom = `${heights[column]}%`;
      add(cell, "span", "tick", isSuggested ? `${k}★` : k);
      if (cell.dataset.k === focused) cell.focus({ preventScroll: true });
    });
    add(this.box, "b", "across", "Number of clusters, k (★ suggested; shaded, in use)");
  }
}
