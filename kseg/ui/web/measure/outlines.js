// @ts-check
import { clamp } from "../shared/geometry.js";

const UNITS = 10_000; // of an outline's coordinates, across the picture

/**
 * A `label` stands in place of the id, and is always shown.
 * @typedef {{id: number, label: string, color: string, isExample: boolean, at: Point, across: number, lines: number[][]}} Outline
 */

/**
 * Draws objects with their numbers, sharp at any zoom.
 * @param {CanvasRenderingContext2D} pen
 * @param {{left: number, top: number, width: number, height: number}} pictureBox
 * @param {Outline[]} outlines @param {Set<number>} chosen
 */
export function drawOutlines(pen, { left, top, width, height }, outlines, chosen) {
  /** @type {(x: number, y: number) => [number, number]} */
  const toPixels = (x, y) => [left + (x * width) / UNITS, top + (y * height) / UNITS];
  const numbers = [];
  for (const { id, label, color, isExample, at, across, lines } of outlines) {
    const [size, isChosen, path] = [across * width, chosen.has(id), new Path2D()];
    for (const line of lines) {
      path.moveTo(...toPixels(line[0], line[1]));
      for (let index = 2; index < line.length; index += 2) path.lineTo(...toPixels(line[index], line[index + 1]));
      path.closePath();
    }
    const thickness = (size > 20 ? 1.5 : 1) + (isChosen || isExample ? 2 : 0);
    if (isChosen) Object.assign(pen, { fillStyle: "#fff7" }).fill(path);
    if (size > 8 || isChosen) Object.assign(pen, { strokeStyle: "#000a", lineWidth: thickness + 2 }).stroke(path);
    Object.assign(pen, { strokeStyle: isChosen ? "#fff" : color, lineWidth: thickness }).stroke(path);
    // A number that would hide its object is shown only when zoomed in.
    const isAlwaysNumbered = label || (isChosen && chosen.size < 30) || outlines.length < 60;
    if (size > 12 || isAlwaysNumbered) numbers.push({ text: label || String(id), center: toPixels(at[0], at[1]), size });
  }
  Object.assign(pen, { textAlign: "center", fillStyle: "#fff", strokeStyle: "#000", lineWidth: 3 });
  for (const { text, center, size } of numbers) {
    const [x, y] = [center[0], size < 20 ? center[1] - size / 2 - 8 : center[1]];
    pen.font = `600 ${clamp(0.45 * size, 11, 20)}px sans-serif`;
    pen.strokeText(text, x, y);
    pen.fillText(text, x, y);
  }
}
