// @ts-check
import { add, addButton } from "../shared/dom.js";

/** Each bar is a button, as Plotly takes a first tap for a hover. */
export class Histogram {
  /** @param {Mount} mount */
  constructor({ root, outbox }) {
    this.root = root;
    this.outbox = outbox;
    this.box = add(root, "div", "histogram");
  }

  /** @param {{title: string, edges: number[], counts: number[], chosen: number[]}} data */
  update(data) {
    const { box } = this;
    const focused = this.root.activeElement?.getAttribute("data-bar");
    const tallest = Math.max(...data.counts);
    const edges = data.edges.map((edge) => edge.toLocaleString("en", { maximumSignificantDigits: 4 }));
    box.replaceChildren();
    add(box, "b", "up", "Objects");
    const counts = add(box, "div", "counts");
    for (const count of [tallest, 0]) add(counts, "span", "", count);
    const bars = add(box, "div", "bars");
    data.counts.forEach((count, bar) => {
      const button = addButton(bars, "", () => this.outbox.send({ bar }), `${count} from ${edges[bar]} to ${edges[bar + 1]}`);
      button.disabled = !count;
      button.ariaPressed = String(data.chosen[bar] > 0);
      button.dataset.bar = String(bar);
      add(button, "i").style.height = `${(100 * (count - data.chosen[bar])) / tallest}%`;
      add(button, "i", "lit").style.height = `${(100 * data.chosen[bar]) / tallest}%`;
      if (button.dataset.bar === focused) button.focus({ preventScroll: true });
    });
    const axis = add(box, "div", "axis");
    add(axis, "span", "", edges[0]);
    add(axis, "b", "", data.title);
    add(axis, "span", "", edges.at(-1));
  }
}
