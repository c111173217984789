// @ts-check
import { INITIAL_CAMERA, steerCube } from "../charts/cube.js";
import { add, originOf } from "../shared/dom.js";
import { clamp } from "../shared/geometry.js";
import { ARROWS } from "../shared/keyboard_cursor.js";
import { addSaveButtons, SLIDE } from "../shared/slide.js";
import { Lane } from "./lane.js";

const PLAY_MILLISECONDS = 2200;
const [GLIDE_MILLISECONDS, LIFT_MILLISECONDS] = [600, 2400];
/** @type {Record<string, number | undefined>} Clickers send Page Up and Page Down, or the arrows. */
const STEP_KEYS = { PageDown: 1, ArrowRight: 1, PageUp: -1, ArrowLeft: -1 };

/** @import { PlayerData } from "./lane.js" */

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
    this.track = add(this.box, "div", "lanes");
    this.transport = add(this.box, "div", "transport");
    /** @param {string} name @param {() => unknown} onclick */
    const addControl = (name, onclick) => Object.assign(add(this.transport, "button", name.toLowerCase(), name), { onclick });
    this.back = addControl("Back", () => this.pauseAt(this.step - 1));
    this.play = addControl("Play", () => this.setPlaying(!this.playTimer));
    this.next = addControl("Next", () => this.pauseAt(this.step + 1));
    this.scrubber = Object.assign(add(this.transport, "input"), { type: "range", ariaLabel: "Step" });
    this.scrubber.oninput = () => this.pauseAt(this.scrubber.valueAsNumber);
    this.counter = add(this.transport, "output");
    addSaveButtons(this.transport, (slide) => this.drawOn(slide));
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
    const isField = target.matches("input:not([type=checkbox]), textarea, [role=slider]") && target !== this.scrubber;
    const needsArrows = this.lanes[0]?.held || (!this.arrowsAlwaysStep && target.matches("[role=radiogroup] *, .pointer, .cube"));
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
    const lane = new Lane(add(this.track, "section", "lane"), (act) => this.outbox.send(act), () => this.draw());
    steerCube(lane.cube, this.camera, () => this.draw());
    this.lanes.push(lane);
  }

  /** @param {PlayerData} data */
  update(data) {
    if (data.story !== this.data?.story) {
      this.setPlaying(false);
      // On a plane, a setting reshapes the step that is on show.
      const title = data.axes.length && data.subject === this.data?.subject && this.lanes[0].shown?.frame.title;
      this.step = Math.max(0, data.lanes[0].findIndex((frame) => frame.title === title));
      if (this.data && !this.lastStep) this.arrowsAlwaysStep = true; // The last start has been placed.
    }
    this.data = data;
    this.box.dataset.story = data.story;
    while (this.lanes.length < data.lanes.length) this.addLane();
    for (const { box } of this.lanes.splice(data.lanes.length)) box.remove();
    this.box.classList.toggle("presenting", data.presenting);
    this.box.classList.toggle("race", data.lanes.length > 1);
    this.box.classList.toggle("points", data.axes.length > 0);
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
    const before = data.lanes[0][this.step - 1];
    // From above, the cube looks like the plane of red and green.
    const leavesPlane = before?.ground && !data.lanes[0][this.step].ground;
    const progress = Math.min(1, (performance.now() - this.glideStart) / (leavesPlane ? LIFT_MILLISECONDS : GLIDE_MILLISECONDS));
    const eased = progress * progress * (3 - 2 * progress);
    const { turn, tilt, zoom } = this.camera;
    const camera = leavesPlane ? { turn: turn * eased, tilt: tilt * eased + ((1 - eased) * Math.PI) / 2, zoom } : this.camera;
    this.lanes.forEach((lane, index) => {
      const [previous, frame] = [data.lanes[index][this.step - 1], data.lanes[index][this.step]];
      const isSameSpace = previous && !previous.otherCloud === !frame.otherCloud;
      const centers = frame.centers.map((center, number) => {
        const from = (isSameSpace && previous.centers[number]) || center;
        return center.map((level, axis) => from[axis] + (level - from[axis]) * eased);
      });
      lane.draw(camera, centers);
    });
    if (progress < 1) this.frameRequest = requestAnimationFrame(() => this.draw());
  }

  /** @param {import("../shared/slide.js").Slide} slide */
  drawOn(slide) {
    const [width, height, count] = [SLIDE.width - 80, SLIDE.height - 40, this.lanes.length];
    const isAbreast = this.data?.axes.length;
    this.lanes.forEach((lane, index) => {
      const abreast = [40 + (index * (width + 20)) / count, 20, (width + 20) / count - 20, height];
      lane.drawOn(slide, isAbreast ? abreast : [40, 20 + (index * height) / count, width, height / count], this.camera);
    });
    return `kseg-step-${this.step + 1}`;
  }
}
