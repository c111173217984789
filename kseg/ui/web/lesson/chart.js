// @ts-check

/** @typedef {{title: string, x: string, right: number, top: number, bottom?: number, lines: {name: string, points: Point[], bars: boolean}[]}} Chart */

/**
 * The small chart beside the cube. Both axes start at zero, unless it has a bottom.
 * @param {import("../shared/canvas.js").Surface} surface @param {Chart | null} chart
 */
export function drawChart({ width, height, em, ink, accent, line, disc, text }, chart) {
  if (!chart) return;
  const low = chart.bottom ?? 0;
  const margin = Math.max(0, (height - 1.15 * width) / 2);
  const hasLegend = chart.lines.length > 1;
  const [left, right] = [2 * em, width - em];
  const [top, bottom] = [margin + (hasLegend ? 3.9 : 2) * em, height - margin - 2.2 * em];
  /** @param {Point} point */
  const toPixels = ([x, y]) => [left + ((right - left) * x) / chart.right, bottom - ((bottom - top) * (y - low)) / (chart.top - low)];
  text(chart.title, [width / 2, margin + 0.7 * em], { size: 0.95 });
  text(chart.x, [(left + right) / 2, bottom + 1.7 * em]);
  line([[left, top], [left, bottom], [right, bottom]], "#888", 1.5);
  for (const y of [low, chart.top]) {
    text(y.toFixed(y && y < 10 ? 1 : 0), [left - 6, toPixels([0, y])[1]], { align: "right" });
  }
  const { bars, points: first } = chart.lines[0];
  for (const x of bars ? first.map(([number]) => number) : [0, chart.right]) {
    text(x, [toPixels([x, low])[0], bottom + 0.7 * em]);
  }
  chart.lines.forEach(({ name, points }, index) => {
    const color = index ? ink : accent;
    const dash = index ? [2, em / 2.5] : [];
    if (bars) {
      for (const [x, y] of points) {
        line([toPixels([x, 0]), toPixels([x, y])], color, em / 3);
        disc(toPixels([x, y]), em / 2.6, color);
      }
      return;
    }
    line(points.map(toPixels), color, em / 5, dash);
    if (!hasLegend) {
      disc(toPixels(points[points.length - 1]), em / 3, color);
      return;
    }
    const y = margin + (1.9 + index) * em;
    line([[left, y], [left + 1.3 * em, y]], color, em / 5, dash);
    text(name, [left + 1.8 * em, y], { align: "left" });
  });
}
