// @ts-check
import { drawCube, INITIAL_CAMERA, steerCube } from "../charts/cube.js";
import { add, originOf, place } from "../shared/dom.js";
import { clamp } from "../shared/geometry.js";
import { ARROWS } from "../shared/keyboard_cursor.js";
import { drawChart } from "./chart.js";
import { addPointPicker } from "./point_picker.js";

const PLAY_MILLISECONDS = 2200;
const GLIDE_MILLISECONDS = 600;
/** @type {Record<string, number | undefined>} Clickers send Page Up and Page Down, or the arrows. */
const STEP_KEYS = { PageDown: 1, ArrowRight: 1, PageUp: -1, ArrowLeft: -1 };

/**
 * @import { Cloud, Marks } from "../charts/cube.js"
 *
 * @typedef {object} FrameParts
 * @property {string} title
 * @property {string} sentence
 * @property {string} key
 * @property {number} image
 * @property {number[][]} centers
 * @property {Point[]} spots
 * @property {import("./chart.js").Chart | null} chart
 * @property {Cloud | null} directions takes the place of the cloud of colours
 * @typedef {Marks & FrameParts} Frame
 *
 * @typedef {{hex: string, center: string, remark: string, sum: string, wins: boolean}} Distance
 * @typedef {{at: Point, color: number[], hex: string, text: string, sums: Distance[][][]}} Probe
 *
 * @typedef {object} PlayerParts
 * @property {string} story
 * @property {string[]} names
 * @property {Frame[][]} lanes
 * @property {string[]} images
 * @property {boolean} isPair
 * @property {Probe | null} probe
 * @property {boolean} presenting
 * @typedef {Cloud & PlayerParts} PlayerData
 */

/** @param {HTMLElement} parent @param {string} hex @param {string} words */
function addColorRow(parent, hex, words, className = "") {
  const row = add(parent, "div", className);
  add(row, "i").style.background = hex;
  row.append(words);
  return row;
}

/** One run's words, picture, cube and chart. A race has two. */
class Lane {
  /** @param {HTMLElement} box @param {(point: Point) => unknown} onPick */
  constructor(box, onPick) {
    this.box = box;
    this.onPick = onPick;
    const heading = add(box, "h2");
    this.name = add(heading, "small");
    this.title = add(heading, "span");
    this.sentence = Object.assign(add(box, "p", "sentence"), { ariaLive: "polite" });
    this.panels = add(box, "div", "panels");
    const figure = add(this.panels, "figure");
    this.picker = addPointPicker(figure, onPick);
    this.spots = add(this.picker.box, "div");
    this.key = add(figure, "figcaption");
    this.cube = add(add(this.panels, "div"), "canvas", "cube");
    const side = add(this.panels, "div");
    this.chart = add(side, "canvas");
    this.sums = add(side, "div", "sums");
  }

  /** @param {PlayerData} data @param {number} index @param {number} step */
  show({ lanes, names, images, probe, isPair }, index, step) {
    const frame = lanes[index][step];
    this.name.textContent = names[index];
    this.name.hidden = lanes.length === 1;
    this.title.textContent = frame.title;
    this.sentence.textContent = frame.sentence;
    this.key.textContent = frame.key;
    this.picker.image.src = images[frame.image];
    this.spots.replaceChildren();
    frame.spots.forEach((spot, number) => place(add(this.spots, "div", "spot", number + 1), spot));
    this.picker.box.classList.toggle("marked", Boolean(probe) || lanes[0].length === 1);
    this.panels.classList.toggle("probing", Boolean(probe));
    this.panels.classList.toggle("pair", isPair);
    this.chart.hidden = Boolean(probe);
    this.sums.hidden = !probe;
    if (probe) this.showDistances(probe, probe.sums[index][step], lanes.length);
  }

  /** @param {Probe} probe @param {Distance[]} rows @param {number} laneCount */
  showDistances(probe, rows, laneCount) {
    this.picker.cursor.moveTo(probe.at);
    this.sums.replaceChildren();
    const header = add(this.sums, "header");
    addColorRow(header, probe.hex, `This pixel is ${probe.text}`);
    add(header, "button", "", "Close").onclick = () => this.onPick(probe.at);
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
}

/** Plays frames that were prepared in Python. It outlives reruns, and so do its camera and step. */
export class Player {
  camera = { ...INITIAL_CAMERA };
  step = 0;
  /** @type {Lane[]} */
  lanes = [];
  /** @type {PlayerData | undefined} */
  data;
  // Someone who tabs around needs the arrows for the control in focus; someone who clicked it does not.
  arrowsAlwaysStep = false;
  playTimer = 0;
  glideStart = -Infinity;
  frameRequest = 0;

  /** @param {Mount} mount */
  constructor({ root, outbox, signal }) {
    this.outbox = outbox;
    this.box = add(root, "div", "player");
    this.transport = add(this.box, "div", "transport");
    /** @param {string} name @param {() => unknown} onclick */
    const addControl = (name, onclick) => Object.assign(add(this.transport, "button", name.toLowerCase(), name), { onclick });
    this.back = addControl("Back", () => this.pauseAt(this.step - 1));
    this.play = addControl("Play", () => this.setPlaying(!this.playTimer));
    this.next = addControl("Next", () => this.pauseAt(this.step + 1));
    this.scrubber = Object.assign(add(this.transport, "input"), { type: "range", ariaLabel: "Step" });
    this.scrubber.oninput = () => this.pauseAt(this.scrubber.valueAsNumber);
    this.counter = add(this.transport, "output");
    new ResizeObserver(() => this.draw()).observe(this.box);
    document.addEventListener("keydown", (event) => this.onKey(event), { capture: true, signal });
    document.addEventListener("pointerdown", () => (this.arrowsAlwaysStep = true), { capture: true, signal });
    signal.addEventListener("abort", () => this.setPlaying(false));
  }

  get lastStep() {
    return (this.data?.lanes[0].length ?? 1) - 1;
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (event.key === "Escape" && this.data?.presenting) this.outbox.send({ kind: "leave" });
    const [target, isArrow, steps] = [originOf(event), event.key in ARROWS, STEP_KEYS[event.key]];
    // Once a lesson is chosen, the arrows step through it. Tab gives them back to the controls.
    if (event.key === "Tab") this.arrowsAlwaysStep = false;
    if (["Enter", " "].includes(event.key) && target.matches("[role=radiogroup] *")) this.arrowsAlwaysStep = true;
    const isField = target.matches("input:not([type=checkbox]), textarea") && target !== this.scrubber;
    const needsArrows = !this.arrowsAlwaysStep && target.matches("[role=radiogroup] *, .pointer, .cube");
    if (event.altKey || (isArrow && (isField || needsArrows))) return;
    if (this.lastStep && steps) this.pauseAt(this.step + steps);
    else if (!this.lastStep && (isArrow || (event.key === "Enter" && target === document.body))) {
      // Starts are being placed, and the keys move the cross wherever the focus was.
      this.lanes[0].picker.box.focus({ preventScroll: true });
      this.lanes[0].picker.cursor.onKey(event);
    } else return;
    event.preventDefault();
    event.stopPropagation();
  }

  addLane() {
    const box = this.box.insertBefore(add(this.box, "section", "lane"), this.transport);
    const lane = new Lane(box, (at) => this.outbox.send({ kind: "pick", at }));
    steerCube(lane.cube, this.camera, () => this.draw());
    this.lanes.push(lane);
  }

  /** @param {PlayerData} data */
  update(data) {
    if (data.story !== this.data?.story) {
      this.setPlaying(false);
      this.step = 0;
      if (this.data && !this.lastStep) this.arrowsAlwaysStep = true; // The last start has been placed.
    }
    this.data = data;
    while (this.lanes.length < data.lanes.length) this.addLane();
    for (const { box } of this.lanes.splice(data.lanes.length)) box.remove();
    this.box.classList.toggle("presenting", data.presenting);
    this.box.classList.toggle("race", data.lanes.length > 1);
    this.transport.hidden = !this.lastStep;
    this.scrubber.max = String(this.lastStep);
    this.goTo(this.step);
  }

  /** @param {boolean} isPlaying */
  setPlaying(isPlaying) {
    clearInterval(this.playTimer);
    this.playTimer = isPlaying ? setInterval(() => this.goTo(this.step + 1), PLAY_MILLISECONDS) : 0;
    this.play.textContent = isPlaying ? "Pause" : "Play";
    if (isPlaying) this.goTo(this.step === this.lastStep ? 0 : this.step + 1);
  }

  /** @param {number} step */
  pauseAt(step) {
    this.setPlaying(false);
    this.goTo(step);
  }

  /** @param {number} step */
  goTo(step) {
    const { data, lastStep } = this;
    if (!data) return;
    const glides = step === this.step + 1 && step <= lastStep && !matchMedia("(prefers-reduced-motion)").matches;
    this.glideStart = glides ? performance.now() : -Infinity;
    this.scrubber.valueAsNumber = this.step = clamp(step, 0, lastStep);
    if (this.step === lastStep) this.setPlaying(false);
    this.counter.textContent = `${this.step + 1} of ${lastStep + 1}`;
    this.back.ariaDisabled = String(this.step === 0);
    this.next.ariaDisabled = String(this.step === lastStep);
    this.lanes.forEach((lane, index) => lane.show(data, index, this.step));
    this.draw();
  }

  draw() {
    const { data } = this;
    if (!data) return;
    cancelAnimationFrame(this.frameRequest);
    const progress = Math.min(1, (performance.now() - this.glideStart) / GLIDE_MILLISECONDS);
    const eased = progress * progress * (3 - 2 * progress);
    this.lanes.forEach((lane, index) => {
      const [previous, frame] = [data.lanes[index][this.step - 1], data.lanes[index][this.step]];
      const isSameSpace = previous && !previous.directions === !frame.directions;
      const centers = frame.centers.map((center, number) => {
        const from = (isSameSpace && previous.centers[number]) || center;
        return center.map((level, axis) => from[axis] + (level - from[axis]) * eased);
      });
      drawCube(lane.cube, this.camera, frame.directions ?? data, frame, centers);
      drawChart(lane.chart, frame.chart);
    });
    if (progress < 1) this.frameRequest = requestAnimationFrame(() => this.draw());
  }
}
