// @ts-check
import { drawCenters, drawEllipsoids, hexAt } from "../charts/cube.js";
import { levelsOf } from "../shared/colors.js";

const CORNERS = [[0, 0], [255, 0], [255, 255], [0, 255]];
/** @type {Record<string, number | undefined>} */
const IMAGE_OPACITY = { heat: 1, shading: 0.3, "shared cells": 0.3 };

/**
 * @import { Cloud, Marks } from "../charts/cube.js"
 * @typedef {{title: string, ticks: [number, string][]}} Axis
 * @typedef {Cloud & {axes: Axis[]}} Plane
 * @typedef {Marks & {ground: string | null}} PlaneMarks
 */

/**
 * The corners of the part of the plane that is nearest to one of the centres.
 * @param {number[]} center @param {number[][]} centers
 */
function cellOf([x, y], centers) {
  return centers.reduce((corners, [u, v]) => {
    /** @param {number[]} corner */
    const lead = ([a, b]) => (a - u) ** 2 + (b - v) ** 2 - (a - x) ** 2 - (b - y) ** 2;
    return corners.flatMap((from, index) => {
      const to = corners[(index + 1) % corners.length];
      const [here, there] = [lead(from), lead(to)];
      const crossing = from.map((level, axis) => level + ((to[axis] - level) * here) / (here - there));
      return [...(here > -1e-6 ? [from] : []), ...(here > -1e-6 !== there > -1e-6 ? [crossing] : [])];
    });
  }, /** @type {number[][]} */ (CORNERS));
}

/**
 * Points in a square, with margins of two ems for its axes and of one on the other sides.
 * @param {import("../shared/canvas.js").Surface} surface @param {Plane} plane @param {PlaneMarks} marks
 * @param {number[][]} centers @param {HTMLImageElement} image what may lie under the points
 */
export function drawPlane(surface, plane, marks, centers, image) {
  const { width, height, em, ink, line, area, disc, text } = surface;
  const side = Math.min(width, height) - 3 * em;
  if (side <= 0) return;
  const [left, top] = [(width - side + em) / 2, (height - side - em) / 2];
  const [box, unit, ground] = [[left, top, side, side], Math.min(em, side / 24), marks.ground ?? ""];
  /** @param {number[]} place */
  const project = ([x, y]) => [left + (side * x) / 255, top + side * (1 - y / 255)];
  const opacity = IMAGE_OPACITY[ground];
  if (opacity) surface.image(image, box, opacity);
  centers.forEach((center, index) => {
    if (!ground.endsWith("cells")) return;
    const cell = cellOf(center, centers).map(project);
    if (!opacity) area(cell, `${marks.colors[index]}26`);
    line([...cell, ...cell.slice(0, 1)], ink, unit / 12);
  });
  line([...CORNERS, CORNERS[0]].map(project), "#888", 1.5);
  const radius = (side / 130) * Math.min(1, (500 / plane.sizes.length) ** 0.3) * (ground === "heat" ? 0.5 : 1);
  plane.sizes.forEach((_, index) => {
    disc(project(levelsOf(hexAt(plane.points, index))), radius, `#${hexAt(marks.cloud ?? "", index)}`);
  });
  plane.axes.forEach(({ title, ticks }, axis) => {
    /** @param {string} words @param {number} level @param {number} away */
    const write = (words, level, away) => {
      const [x, y] = project([level, level]);
      text(words, axis ? [left - away * em, y] : [x, top + side + away * em], { isUpright: axis > 0 });
    };
    for (const [level, words] of ticks) write(words, level, 0.7);
    write(title.length > 30 ? `${title.slice(0, 29)}…` : title, 127.5, 1.1);
  });
  surface.clipped(box, () => {
    drawEllipsoids(surface, project, unit, marks, centers);
    if (!marks.ring) return;
    const [[x, y], reach] = [project(marks.ring.center), (marks.ring.radius * side) / 255];
    disc([x, y], reach, "", "#000", unit / 3.5);
    disc([x, y], reach, "", "#fff", unit / 7, [unit / 2, unit / 2]);
    area([[0, 0], [6.4, 0], [6.4, 1.6], [0, 1.6]].map(([u, v]) => [left + u * unit, top + v * unit]), surface.paper);
    text(`◌ ${marks.ring.label}`, [left + 0.3 * unit, top + 0.8 * unit], { size: unit / em, align: "left" });
  });
  drawCenters(surface, project, unit, marks, centers, plane.probe);
}
