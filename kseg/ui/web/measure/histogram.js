// Each bar is a button, as Plotly takes a first tap for a hover.
export default function (component) {
  const { parentElement: root, data } = component;
  const box = outbox(component);
  const focused = root.bars?.indexOf(root.activeElement);
  const most = Math.max(...data.counts);
  const edges = data.edges.map((edge) => edge.toLocaleString("en", { maximumSignificantDigits: 4 }));
  root.histogram?.remove();
  root.histogram = add(root, "div", "histogram");
  add(root.histogram, "b", "up", "Objects");
  const counts = add(root.histogram, "div", "counts");
  [most, 0].forEach((count) => add(counts, "span", "", String(count)));
  const bars = add(root.histogram, "div", "bars");
  root.bars = data.counts.map((count, bar) => {
    const label = `${count} from ${edges[bar]} to ${edges[bar + 1]}`;
    const own = button(bars, "", () => box.send({ bar }), label);
    Object.assign(own, { disabled: !count, ariaPressed: data.chosen[bar] > 0 });
    add(own, "i").style.height = `${(100 * (count - data.chosen[bar])) / most}%`;
    add(own, "i", "lit").style.height = `${(100 * data.chosen[bar]) / most}%`;
    return own;
  });
  root.bars[focused]?.focus({ preventScroll: true });
  const axis = add(root.histogram, "div", "axis");
  add(axis, "span", "", edges[0]);
  add(axis, "b", "", data.title);
  add(axis, "span", "", edges.at(-1));
}
