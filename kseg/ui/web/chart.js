// The small chart beside the cube. Both axes start at zero.
function drawChart(canvas, chart) {
  const { width, height, em, ink, accent, line, disc, text } = surface(canvas);
  if (!chart) return;
  const margin = Math.max(0, (height - 1.15 * width) / 2);
  const hasLegend = chart.lines.length > 1;
  const [left, right] = [2 * em, width - em];
  const [top, bottom] = [margin + (hasLegend ? 3.9 : 2) * em, height - margin - 2.2 * em];
  const at = ([x, y]) => [left + ((right - left) * x) / chart.right, bottom - ((bottom - top) * y) / chart.top];
  text(chart.title, [width / 2, margin + 0.7 * em], { size: 0.95 });
  text(chart.x, [(left + right) / 2, bottom + 1.7 * em]);
  line([[left, top], [left, bottom], [right, bottom]], "#888", 1.5);
  for (const y of [0, chart.top]) {
    text(y.toFixed(y && y < 10 ? 1 : 0), [left - 6, at([0, y])[1]], { align: "right" });
  }
  const { bars, points: first } = chart.lines[0];
  for (const x of bars ? first.map(([number]) => number) : [0, chart.right]) {
    text(x, [at([x, 0])[0], bottom + 0.7 * em]);
  }
  chart.lines.forEach(({ name, points }, index) => {
    const [color, dash] = index ? [ink, [2, em / 2.5]] : [accent, []];
    if (bars) {
      for (const [x, y] of points) {
        line([at([x, 0]), at([x, y])], color, em / 3);
        disc(at([x, y]), em / 2.6, color);
      }
      return;
    }
    line(points.map(at), color, em / 5, dash);
    if (!hasLegend) return disc(at(points.at(-1)), em / 3, color);
    const y = margin + (1.9 + index) * em;
    line([[left, y], [left + 1.3 * em, y]], color, em / 5, dash);
    text(name, [left + 1.8 * em, y], { align: "left" });
  });
}
