// @ts-check
import { drawCube } from "../charts/cube.js";
import { chartSurface } from "../shared/canvas.js";
import { add, place } from "../shared/dom.js";
import { clamp } from "../shared/geometry.js";
import { drawChart } from "./chart.js";
import { drawPlane } from "./plane.js";
import { addPointPicker } from "./point_picker.js";

const REACH = 11; // levels: a start this near the pointer can be taken hold of

/**
 * @import { Camera, Cloud } from "../charts/cube.js"
 * @import { Plane, PlaneMarks } from "./plane.js"
 *
 * @typedef {object} FrameParts
 * @property {string} title
 * @property {string} sentence
 * @property {string} key
 * @property {number} image
 * @property {number[][]} centers
 * @property {Point[]} spots
 * @property {import("./chart.js").Chart | null} chart
 * @property {Cloud | null} otherCloud takes the place of the lesson's own
 * @typedef {PlaneMarks & FrameParts} Frame
 *
 * @typedef {{hex: string, center: string, remark: string, sum: string, wins: boolean}} Distance
 * @typedef {{at: Point, color: number[], hex: string, text: string, sums: Distance[][][]}} Probe
 *
 * @typedef {object} PlayerParts
 * @property {string} story
 * @property {string} subject while it stays the same, a new story keeps its place
 * @property {string[]} names
 * @property {Frame[][]} lanes
 * @property {string[]} images
 * @property {boolean} isPair
 * @property {Probe | null} probe
 * @property {boolean} presenting
 * @property {"draw" | "move" | null} drag what a drag on the plane does
 * @typedef {Plane & PlayerParts} PlayerData
 */

/** @param {Point} point as fractions, from the top left */
const levelsAt = ([x, y]) => [255 * clamp(x, 0, 1), 255 * (1 - clamp(y, 0, 1)), 0];

/** @param {HTMLElement} parent @param {string} hex @param {string} words */
function addColorRow(parent, hex, words, className = "") {
  const row = add(parent, "div", className);
  add(row, "i").style.background = hex;
  row.append(words);
  return row;
}

/** One run's words, its picture and cube or its plane, and its chart. A race has two. */
export class Lane {
  /** @type {{data: PlayerData, frame: Frame} | undefined} */
  shown;
  /** @type {{index: number, at: Point} | null} a start that is being moved */
  held = null;
  /** @type {Point[]} a stroke that is being drawn */
  stroke = [];

  /** @param {HTMLElement} box @param {(act: Act) => unknown} send @param {() => unknown} redraw */
  constructor(box, send, redraw) {
    this.box = box;
    this.send = send;
    const heading = add(box, "h2");
    this.name = add(heading, "small");
    this.title = add(heading, "span");
    this.sentence = Object.assign(add(box, "p", "sentence"), { ariaLive: "polite" });
    this.panels = add(box, "div", "panels");
    const figure = add(this.panels, "figure");
    /** @param {Point} at */
    const hover = (at) => {
      if (!this.held) return;
      this.held.at = at;
      redraw();
    };
    this.picker = addPointPicker(figure, {
      hover,
      grabs: (at) => this.shown?.data.drag === "draw" || this.startAt(at) >= 0,
      drag: (path) => {
        if (this.shown?.data.drag === "draw") this.stroke = path;
        else this.held = { index: this.startAt(path[0]), at: path[path.length - 1] };
        redraw();
      },
      drop: (path) => (this.held ? this.release() : send({ kind: "draw", path })),
      pick: (at) => {
        const index = this.startAt(at);
        if (this.held) this.release();
        else if (index >= 0) this.held = { index, at };
        else send(this.shown?.data.drag === "draw" ? { kind: "draw", path: [at] } : { kind: "pick", at });
        redraw();
      },
    });
    this.picker.image.addEventListener("load", () => this.shown?.frame.ground && redraw());
    this.spots = add(this.picker.box, "div");
    this.key = add(figure, "figcaption");
    this.cube = add(add(this.panels, "div"), "canvas", "cube");
    const side = add(this.panels, "div");
    this.chart = add(side, "canvas");
    this.sums = add(side, "div", "sums");
  }

  /** Those that can be moved. They are not all known until the potential's last peak is taken. */
  get starts() {
    const { data, frame } = this.shown ?? {};
    if (data?.drag !== "move" || !frame?.ground || frame.ground === "heat") return [];
    return frame.centers.map((center, index) => frame.paths[index]?.[0] ?? center);
  }

  /** @param {Point} at */
  startAt(at) {
    const [x, y] = levelsAt(at);
    const distances = this.starts.map(([u, v]) => Math.hypot(x - u, y - v));
    return distances.indexOf(Math.min(REACH, ...distances));
  }

  release() {
    this.send({ kind: "move", ...this.held });
    this.held = null;
  }

  /** @param {PlayerData} data @param {number} index @param {number} step */
  show(data, index, step) {
    const { lanes, names, images, isPair } = data;
    const frame = lanes[index][step];
    const probe = frame.otherCloud ? null : data.probe;
    if (frame.title !== this.shown?.frame.title) this.held = null;
    [this.shown, this.stroke] = [{ data, frame }, []];
    this.name.textContent = names[index];
    this.name.hidden = lanes.length === 1;
    this.title.textContent = frame.title;
    this.sentence.textContent = frame.sentence;
    this.picker.box.ariaLabel = `The ${frame.ground ? "plane" : "picture"}. Arrow keys move the cross, Enter picks${this.starts.length ? ", or takes and drops a start" : ""}.`;
    this.picker.image.src = images[frame.image];
    this.spots.replaceChildren();
    if (!frame.ground) frame.spots.forEach((spot, number) => place(add(this.spots, "div", "spot", number + 1), spot));
    this.picker.box.classList.toggle("marked", !frame.ground && (Boolean(probe) || lanes[0].length === 1));
    this.picker.box.classList.toggle("draggable", data.drag === "draw" || this.starts.length > 0);
    this.panels.classList.toggle("probing", Boolean(probe));
    this.panels.classList.toggle("pair", (isPair && !probe) || Boolean(frame.otherCloud));
    this.panels.classList.toggle("plane", Boolean(frame.ground));
    this.chart.hidden = Boolean(probe);
    this.sums.hidden = !probe;
    if (probe) this.showDistances(probe, probe.sums[index][step], lanes.length);
  }

  /** @param {Probe} probe @param {Distance[]} rows @param {number} laneCount */
  showDistances(probe, rows, laneCount) {
    this.picker.cursor.moveTo(probe.at);
    this.sums.replaceChildren();
    const header = add(this.sums, "header");
    addColorRow(header, probe.hex, probe.text);
    add(header, "button", "", "Close").onclick = () => this.send({ kind: "pick", at: probe.at });
    const list = add(this.sums, "div", "list");
    this.sums.classList.toggle("many", rows.length > 4);
    // Where height is short, the rows are set in two columns.
    this.panels.classList.toggle("crowded", rows.length * laneCount > 8);
    rows.forEach((row, number) => {
      const words = `${number + 1}: ${row.center} ${row.remark}`;
      add(addColorRow(list, row.hex, words, row.wins ? "wins" : ""), "span", "", row.sum);
    });
    if (!rows.length) add(list, "div", "", "Its distances appear once there are centres.");
    const nearest = list.querySelector(".wins");
    if (nearest instanceof HTMLElement) list.scrollTop = nearest.offsetTop + nearest.offsetHeight - list.clientHeight;
  }

  /** @param {Camera} camera @param {number[][]} centers on their way to the frame's */
  draw(camera, centers) {
    if (!this.shown) return;
    const { held, picker, shown: { data, frame } } = this;
    const hint = this.starts.length ? "Drag a start to move it" : "";
    this.key.textContent = held ? `Moving start ${held.index + 1}: let go, click or press Enter` : frame.key || hint;
    drawChart(chartSurface(this.chart), frame.chart);
    if (!frame.ground) {
      drawCube(chartSurface(this.cube), camera, frame.otherCloud ?? data, frame, centers);
      return;
    }
    const surface = chartSurface(picker.canvas);
    if (held) {
      const starts = this.starts.map((start, index) => (index === held.index ? levelsAt(held.at) : start));
      const cloud = "8a8f98".repeat(data.sizes.length);
      drawPlane(surface, data, { colors: frame.colors, paths: [], ground: "cells", cloud }, starts, picker.image);
    } else drawPlane(surface, data, frame, centers, picker.image);
    const [{ em }, side] = [surface, picker.box.clientWidth];
    surface.line(this.stroke.map(([x, y]) => [2 * em + x * side, em + y * side]), "#8a8f9866", side / 14);
  }

  /** @param {import("../shared/slide.js").Slide} slide @param {import("../shared/canvas.js").Box} box @param {Camera} camera */
  drawOn(slide, [left, top, width, height], camera) {
    if (!this.shown) return;
    const { picker: { image }, shown: { data, frame } } = this;
    const em = data.lanes.length > 1 ? 18 : 22;
    const title = [this.name.textContent, frame.title].filter(Boolean).join(". ");
    const below = slide.write(frame.sentence, slide.write(title, top, 1.5 * em, left, width), 1.1 * em, left, width) + 8;
    const [room, parts] = [top + height - below, frame.ground ? [data.lanes.length > 1 ? 8 : 6] : [4, 4]];
    if (frame.chart) parts.push(frame.ground ? 4 : 3);
    const unit = width / parts.reduce((sum, part) => sum + part);
    const [first, second, third] = parts.map((part, index) => {
      const before = parts.slice(0, index).reduce((sum, each) => sum + each, 0);
      return slide.surface([left + unit * before, below, unit * part, room - 1.2 * em], em);
    });
    if (frame.ground) drawPlane(first, data, frame, frame.centers, image);
    else {
      const scale = Math.min(first.width / image.naturalWidth, first.height / image.naturalHeight);
      const [across, down] = [scale * image.naturalWidth, scale * image.naturalHeight];
      const [x, y] = [(first.width - across) / 2, (first.height - down) / 2];
      first.image(image, [x, y, across, down]);
      frame.spots.forEach(([u, v], number) => {
        first.disc([x + u * across, y + v * down], 0.7 * em, first.paper, first.ink, 3);
        first.text(number + 1, [x + u * across, y + v * down]);
      });
      drawCube(second, camera, frame.otherCloud ?? data, frame, frame.centers);
    }
    if (frame.chart) drawChart(third ?? second, frame.chart);
    slide.surface([left, top + height - 1.2 * em, first.width, 1.2 * em], em).text(frame.key, [first.width / 2, 0.6 * em]);
  }
}
