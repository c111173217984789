// The error for each k, in which each column is a button.
export default function (component) {
  const { parentElement: root, data } = component;
  const box = outbox(component);
  const focused = root.activeElement?.ariaLabel.split(";")[0];
  root.map?.remove();
  root.map = add(root, "div", "map");
  add(root.map, "b", "", "↑ RMSE (levels), from zero");
  const plot = add(root.map, "div", "plot");
  const heights = data.errors.map((error) => (82 * error) / (Math.max(...data.errors) || 1));
  const points = heights.map((height, column) => [column + 0.5, 100 - height]).join(" ");
  plot.innerHTML = `<svg viewBox="0 0 ${heights.length} 100" preserveAspectRatio="none"><polyline points="${points}"/></svg>`;
  data.ks.forEach((k, column) => {
    const [error, isSuggested] = [data.errors[column], k === data.suggested];
    const label = `${k} clusters; RMSE ${error.toFixed(2)}${isSuggested ? "; suggested" : ""}`;
    const cell = button(plot, "", () => box.send({ k }), label);
    cell.ariaPressed = k === data.current;
    add(cell, "span", "dot", error.toFixed(1)).style.bottom = `${heights[column]}%`;
    add(cell, "span", "tick", isSuggested ? `${k}★` : k);
    if (label.split(";")[0] === focused) cell.focus({ preventScroll: true });
  });
  add(root.map, "b", "across", "Number of clusters, k (★ suggested; shaded, in use)");
}
