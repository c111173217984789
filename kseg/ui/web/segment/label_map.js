// @ts-check
// Label maps, painted in the browser, so that highlighting and recolouring need no server.
import { contextOf } from "../shared/canvas.js";
import { levelsOf } from "../shared/colors.js";
import { servedUrl } from "../shared/connection.js";

/**
 * @typedef {{url: string, width: number, height: number}} LabelMapSource
 * @typedef {LabelMapSource & {values: Uint8Array | Uint32Array}} LabelMap
 *   A value is 0 where a pixel is left out, and otherwise the label plus one.
 */

/** @param {LabelMapSource} source @returns {Promise<LabelMap>} */
export async function fetchLabelMap({ url, width, height }) {
  const { body } = await fetch(servedUrl(url));
  const bytes = await new Response(body?.pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
  const values = bytes.byteLength === width * height ? new Uint8Array(bytes) : new Uint32Array(bytes);
  return { url, width, height, values };
}

/** @param {LabelMap} map @param {Point} point */
export function labelAt({ width, height, values }, [x, y]) {
  const isInside = x >= 0 && x < 1 && y >= 0 && y < 1;
  const value = isInside ? values[Math.floor(y * height) * width + Math.floor(x * width)] : 0;
  return value ? value - 1 : null;
}

/** @param {string} hex */
export function packColor(hex, opacity = 255) {
  return new Uint32Array(new Uint8Array([...levelsOf(hex).slice(0, 3), opacity]).buffer)[0];
}

/**
 * @param {HTMLCanvasElement} canvas @param {LabelMap} map
 * @param {number[]} colors packed, by value; values beyond them are clear
 * @param {(pixels: Uint32Array) => unknown} [finish]
 */
export function paintLabels(canvas, { width, height, values }, colors, finish) {
  const image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  const table = Uint32Array.from(colors);
  for (let index = 0; index < values.length; index++) pixels[index] = values[index] < table.length ? table[values[index]] : 0;
  finish?.(pixels);
  contextOf(Object.assign(canvas, { width, height })).putImageData(image, 0, 0);
}

/**
 * A bright line with a dark one beside it shows on any colour.
 * @param {Uint32Array} pixels @param {LabelMap} map @param {string} color
 */
export function drawBoundaries(pixels, { width, height, values }, color) {
  const [bright, dark] = [packColor(color), packColor("#000000", 210)];
  for (let y = 1; y < height - 2; y++) {
    for (let index = y * width + 1; index < (y + 1) * width - 2; index++) {
      const step = values[index] !== values[index + 1] ? 1 : values[index] !== values[index + width] ? width : 0;
      if (!step) continue;
      pixels[index] = pixels[index + step] = bright;
      if (pixels[index + 2 * step] !== bright) pixels[index + 2 * step] = dark;
    }
  }
}

/**
 * For each label, the point furthest from its boundary, by a distance transform on a coarse grid.
 * @param {LabelMap} map
 */
export function innermostPoints({ width, height, values }) {
  const step = Math.ceil(Math.max(width, height) / 120);
  const [columns, rows] = [Math.floor(width / step), Math.floor(height / step)];
  const depths = new Uint16Array(columns * rows);
  /** @param {number} cell */
  const valueOf = (cell) => values[(Math.floor(cell / columns) * width + (cell % columns)) * step];
  /** @param {number} cell @param {number} direction */
  const depthFrom = (cell, direction) => {
    if (cell % columns === (direction > 0 ? columns - 1 : 0)) return 1;
    const neighbors = [cell + direction, cell + direction * columns];
    return 1 + Math.min(...neighbors.map((other) => (valueOf(other) === valueOf(cell) && depths[other]) || 0));
  };
  for (let cell = 0; cell < depths.length; cell++) depths[cell] = depthFrom(cell, -1);
  /** @type {Map<number, {label: number, depth: number, point: Point}>} */
  const deepest = new Map();
  for (let cell = depths.length - 1; cell >= 0; cell--) {
    const depth = (depths[cell] = Math.min(depths[cell], depthFrom(cell, 1)));
    const label = valueOf(cell) - 1;
    if (label < 0 || depth <= (deepest.get(label)?.depth ?? 1)) continue;
    deepest.set(label, { label, depth, point: [(cell % columns) / columns, cell / columns / rows] });
  }
  return [...deepest.values()];
}
