// @ts-check
import { levelsOf } from "../shared/colors.js";
import { clamp } from "../shared/geometry.js";
import { ARROWS, ZOOM_KEYS } from "../shared/keyboard_cursor.js";

export const INITIAL_CAMERA = { turn: 0.55, tilt: 0.35, zoom: 1 };
// Each axis is an outer edge in the initial view, so that its name stays clear of the cloud.
const AXES = [
  { name: "Red", color: "#e04438", from: 0, to: 1, labelAt: [110, -25, -25] },
  { name: "Green", color: "#2a9d4b", from: 1, to: 3, labelAt: [295, 150, -25] },
  { name: "Blue", color: "#3d7fe8", from: 0, to: 4, labelAt: [0, 0, 285] },
];

/**
 * @import { Surface } from "../shared/canvas.js"
 * @typedef {(levels: number[]) => Point} Projection
 * @typedef {typeof INITIAL_CAMERA} Camera
 *
 * @typedef {object} Cloud
 * @property {string} points six hex digits for each
 * @property {number[]} sizes
 * @property {boolean} [areDirections]
 * @property {{color: number[], hex: string} | null} [probe]
 *
 * @typedef {object} Marks
 * @property {string[]} colors of the centres
 * @property {number[][][]} paths
 * @property {string} [cloud] the points' colours, where they differ from their positions
 * @property {number[]} [owners] each point's label
 * @property {{name: string, color: string, centers: number[][]}[]} [methods]
 * @property {{center: number[], radius: number, label: string} | null} [ring]
 * @property {number[][][] | null} [ellipsoids] each one's three axes
 */

/** @param {string} colors @param {number} index */
export const hexAt = (colors, index) => colors.slice(6 * index, 6 * index + 6);

/**
 * A method's marker. Outlines of different shapes and sizes stay readable on top of one another.
 * @param {Surface} surface @param {Point} position
 * @param {number} index @param {string} color @param {number} unit
 */
export function drawMarker({ line, paper }, [x, y], index, color, unit) {
  const sides = [24, 4, 3, 6, 4, 3, 5, 8][index % 8];
  const radius = unit * (0.45 + 0.13 * index);
  const corners = Array.from({ length: sides + 1 }, (_, corner) => {
    const angle = (2 * Math.PI * (corner + (index % 8 > 3 ? 0.5 : 0))) / sides;
    return [x + radius * Math.sin(angle), y - radius * Math.cos(angle)];
  });
  line(corners, paper, 4.5);
  line(corners, color, 2.5);
}

/**
 * The outline of each of EM's ellipsoids, which from any side is an ellipse.
 * @param {Surface} surface @param {Projection} project @param {number} unit @param {Marks} marks @param {number[][]} centers
 */
export function drawEllipsoids({ line, ink }, project, unit, marks, centers) {
  marks.ellipsoids?.forEach((axes, index) => {
    const [[x, y], origin] = [project(centers[index]), project([0, 0, 0])];
    const seen = axes.map((axis) => project(axis).map((value, part) => value - origin[part]));
    const [xx, xy, yy] = [[0, 0], [0, 1], [1, 1]].map(([a, b]) => seen.reduce((sum, axis) => sum + axis[a] * axis[b], 1e-9));
    const [wide, lean] = [Math.sqrt(xx), xy / Math.sqrt(xx)];
    const tall = Math.sqrt(Math.max(0, yy - lean ** 2));
    const outline = Array.from({ length: 65 }, (_, step) => {
      const [cos, sin] = [Math.cos((step * Math.PI) / 32), Math.sin((step * Math.PI) / 32)];
      return [x + wide * cos, y + lean * cos + tall * sin];
    });
    line(outline, ink, unit / 4);
    line(outline, marks.colors[index], unit / 7);
  });
}

/**
 * The numbered centres, the paths from their starts, and their distances from a probed point.
 * @param {Surface} surface @param {Projection} project @param {number} unit @param {Marks} marks
 * @param {number[][]} centers @param {Cloud["probe"]} probe @param {number | null} [highlighted]
 */
export function drawCenters({ em, ink, paper, accent, line, disc, text }, project, unit, marks, centers, probe, highlighted = null) {
  marks.paths.forEach((path, index) => {
    const points = [...path.slice(0, -1), centers[index]].map(project);
    line(points, paper, unit / 2.5);
    line(points, ink, unit / 5);
  });
  const pixel = probe && project(probe.color);
  if (pixel) centers.forEach((center) => line([pixel, project(center)], accent, unit / 7, [6, 6]));
  centers.map(project).forEach((at, index) => {
    if (index === highlighted) disc(at, 1.25 * unit, paper, accent, unit / 4);
    disc(at, 0.85 * unit, marks.colors[index], ink, unit / 9);
    disc(at, 0.48 * unit, paper);
    // A start that has hardly moved would cover the number, so it is shown on the rim.
    const start = marks.paths[index] && project(marks.paths[index][0]);
    if (start) {
      const [across, down] = [start[0] - at[0], start[1] - at[1]];
      const [angle, away] = [Math.atan2(down, across), Math.max(Math.hypot(across, down), 0.8 * unit)];
      const ring = [at[0] + away * Math.cos(angle), at[1] + away * Math.sin(angle)];
      disc(ring, unit / 4, paper, accent, unit / 7);
    }
    text(index + 1, at, { size: (0.85 * unit) / em });
  });
  if (pixel && probe) disc(pixel, unit / 2.6, probe.hex, accent, unit / 5);
}

/**
 * Returns where the centres were drawn. There is no perspective, so the sphere that a radius
 * reaches is a true circle from every side.
 * @param {Surface} surface @param {Camera} camera @param {Cloud} cloud @param {Marks} marks
 * @param {number[][]} centers @param {number | null} [highlighted]
 */
export function drawCube(surface, camera, cloud, marks, centers, highlighted = null) {
  const { width, height, em, accent, line, disc, text } = surface;
  const scale = (Math.min(width, height) / 418) * camera.zoom;
  const unit = Math.min(em, height / 16) * (centers.length > 16 ? 0.65 : 1);
  /** @param {number[]} color */
  const project = (color) => {
    const [r, g, b] = color.map((level) => (level - 127.5) * scale);
    const across = r * Math.cos(camera.turn) + g * Math.sin(camera.turn);
    const away = g * Math.cos(camera.turn) - r * Math.sin(camera.turn);
    const up = b * Math.cos(camera.tilt) + away * Math.sin(camera.tilt);
    const depth = away * Math.cos(camera.tilt) - b * Math.sin(camera.tilt);
    return [width / 2 + across, height / 2 - up, depth];
  };
  /** @param {number} bits */
  const corner = (bits) => project([1, 2, 4].map((bit) => (bits & bit ? 255 : 0)));
  for (let from = 0; from < 8; from++) {
    for (const bit of [1, 2, 4]) {
      if (!(from & bit)) line([corner(from), corner(from | bit)], "#8888", 1);
    }
  }
  for (const { color, from, to } of AXES) line([corner(from), corner(to)], color, unit / 7);
  cloud.sizes
    .map((size, index) => ({ size, index, at: project(levelsOf(hexAt(cloud.points, index))) }))
    .sort((a, b) => b.at[2] - a.at[2])
    .forEach(({ size, index, at }) => {
      const color = `#${hexAt(marks.cloud ?? cloud.points, index)}`;
      const isDimmed = marks.owners && highlighted !== null && marks.owners[index] !== highlighted;
      const fade = isDimmed ? "18" : marks.methods?.length ? "40" : "";
      disc(at, unit * (0.13 + size / 220), color + fade, fade ? "" : "#8889", 0.7);
    });
  AXES.forEach(({ name, color, labelAt }, index) => {
    text(cloud.areDirections ? ["1st", "2nd", "3rd"][index] : name, project(labelAt), { color });
  });
  if (!cloud.areDirections) {
    text(0, project([-12, -12, -12]), { size: 0.7 });
    text(255, project([262, -12, -18]), { size: 0.7 });
  }
  marks.methods?.forEach((method, index) => {
    for (const center of method.centers) drawMarker(surface, project(center), index, method.color, unit);
  });
  if (marks.ring) {
    const dashes = [unit / 2, unit / 2];
    disc(project(marks.ring.center), marks.ring.radius * scale, "#8882", accent, unit / 5, dashes);
    disc([em, em], em / 2, "", accent, unit / 7, [4, 5]);
    text(marks.ring.label, [1.9 * em, em], { size: 1, align: "left", color: accent });
  }
  drawEllipsoids(surface, project, unit, marks, centers);
  drawCenters(surface, project, unit, marks, centers, cloud.probe, highlighted);
  return centers.map(project);
}

/**
 * Turns the camera by dragging and by the arrows, and zooms by plus and minus.
 * @param {HTMLCanvasElement} canvas @param {Camera} camera @param {() => unknown} redraw
 */
export function steerCube(canvas, camera, redraw) {
  /** @param {number} across @param {number} down */
  const turn = (across, down) => {
    camera.turn += across;
    camera.tilt = clamp(camera.tilt + down, -1.5, 1.5);
    redraw();
  };
  Object.assign(canvas, { tabIndex: 0, role: "img" });
  canvas.ariaLabel = "The colour cube. Drag or use the arrow keys to turn it; plus and minus zoom.";
  let last = [0, 0]; // Safari gives a finger no movementX.
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    if (event.isPrimary) last = [event.clientX, event.clientY];
  };
  canvas.onpointermove = ({ pointerId, isPrimary, clientX, clientY }) => {
    if (!isPrimary || !canvas.hasPointerCapture(pointerId)) return;
    turn((last[0] - clientX) / 120, (clientY - last[1]) / 120);
    last = [clientX, clientY];
  };
  canvas.onkeydown = (event) => {
    const zoom = ZOOM_KEYS[event.key];
    if (zoom) camera.zoom = clamp(camera.zoom * 1.15 ** zoom, 0.7, 3);
    else if (!ARROWS[event.key]) return;
    const [across, down] = ARROWS[event.key] ?? [0, 0];
    turn(-across / 8, down / 8);
    event.preventDefault();
  };
}
