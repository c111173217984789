// @ts-check
// A picture to zoom, paint and point at, by mouse, touch or keyboard.
import { clearCanvas } from "../shared/canvas.js";
import { servedUrl } from "../shared/connection.js";
import { add, addButton, loadImage } from "../shared/dom.js";
import { clipPath, pixelsBetween } from "../shared/geometry.js";
import { KeyboardCursor } from "../shared/keyboard_cursor.js";
import { CLICK_PIXELS, trackGestures, Viewport, ZOOM_STEP } from "../shared/zoom_pan.js";
import { drawOutlines } from "./outlines.js";

const DOUBLE_CLICK_MILLISECONDS = 500;
const BRUSH_UNITS = 700; // of the slider, along the fitted picture's longer side
/** @type {Tool} */
const MOVE = { name: "move", label: "Move", kind: "move", hint: "Drag to move the picture.", color: "" };

/**
 * @typedef {{name: string, label: string, kind: "brush" | "point" | "line" | "area" | "loop" | "move", hint: string, color: string}} Tool
 * @typedef {{at: Point, tool: string, color?: string}} Click
 * @typedef {{tool: string, width: number, points: Point[], rings?: number[]}} Stroke A fill has the sizes of its rings.
 *
 * @typedef {object} ViewerData
 * @property {string} picture
 * @property {string} photo
 * @property {string | null} overlay
 * @property {Tool[]} tools
 * @property {number[] | null} crop
 * @property {Stroke[]} [strokes]
 * @property {import("./outlines.js").Outline[]} [outlines]
 * @property {number[]} [chosen]
 * @property {Point[] | null} [line]
 * @property {number[] | null} [box]
 * @property {Point[] | null} [loop]
 * @property {Click[]} [clicks]
 * @property {boolean} [canFill]
 * @property {string} [wanted]
 *
 * @typedef {{data: ViewerData, photo: HTMLImageElement, overlay: HTMLImageElement | null}} Shown
 */

/** @param {HTMLImageElement | null | undefined} loaded @param {string | null} path */
function reuseOrLoad(loaded, path) {
  if (!path) return null;
  const url = servedUrl(path);
  return loaded?.src === url ? loaded : loadImage(url).catch(() => null); // A later run may have withdrawn it.
}

/** @param {number[]} box @returns {Point[]} A closed line. */
const cornersOf = ([x0, y0, x1, y1]) => [[x0, y0], [x1, y0], [x1, y1], [x0, y1], [x0, y0]];

export class Viewer {
  /** @type {ViewerData | undefined} The latest, whose images may still be loading. */
  data;
  /** @type {Shown | undefined} */
  shown;
  tools = [MOVE];
  tool = MOVE;
  /** @type {Point[] | null} The path of the pointer that is down. */
  dragged = null;
  /** @type {Point | null} Of a line that is made with two clicks. */
  lineStart = null;
  /** @type {{event: PointerEvent, tool: string} | undefined} */
  lastClick;
  isCursorShown = false;
  frameRequest = 0;
  strokeLayer = document.createElement("canvas");

  /** @param {Mount} mount */
  constructor({ root, outbox }) {
    this.outbox = outbox;
    const bar = add(root, "div", "bar");
    this.toolbox = add(bar, "div", "group");
    this.sizeLabel = add(bar, "label", "", "Brush");
    this.size = Object.assign(add(this.sizeLabel, "input"), { type: "range", min: "2", max: "60", value: "10", ariaLabel: "Brush size" });
    this.fillLabel = Object.assign(add(bar, "label"), { title: "A click fills the whole thing with the class." });
    this.fillBox = Object.assign(add(this.fillLabel, "input"), { type: "checkbox", onchange: () => this.selectTool(this.tool.name) });
    this.fillLabel.append("Fill things");
    this.stage = Object.assign(add(root, "div", "stage"), { tabIndex: 0, role: "application" });
    this.stage.ariaLabel = "The picture. Arrow keys move the cursor, Enter uses the tool, plus and minus zoom.";
    this.canvas = add(this.stage, "canvas");
    this.viewport = new Viewport([this.stage], () => this.requestDraw());
    this.cursor = new KeyboardCursor(() => this.showCursor(true), (point) => this.useTool([point]), this.viewport);
    const footer = add(root, "div", "bar");
    this.hint = add(footer, "span", "hint");
    this.resultLabel = add(footer, "label");
    this.resultBox = Object.assign(add(this.resultLabel, "input"), { type: "checkbox", checked: true });
    this.resultBox.onchange = () => this.requestDraw();
    this.resultLabel.append("Show the result");
    const zoomButtons = add(footer, "div", "group");
    addButton(zoomButtons, "−", () => this.viewport.zoomBy(1 / ZOOM_STEP), "Zoom out");
    addButton(zoomButtons, "+", () => this.viewport.zoomBy(ZOOM_STEP), "Zoom in");
    addButton(zoomButtons, "Fit", () => this.viewport.fit(), "Fit the picture");
    this.listen();
  }

  /** @param {ViewerData} data */
  async update(data) {
    this.showTools(data, this.data);
    this.data = data;
    const [photo, overlay] = await Promise.all([reuseOrLoad(this.shown?.photo, data.photo), reuseOrLoad(this.shown?.overlay, data.overlay)]);
    if (this.data !== data || !photo) return;
    const isNewPicture = this.shown?.data.picture !== data.picture;
    this.shown = { data, photo, overlay };
    this.viewport.aspectRatio = photo.width / photo.height;
    this.stage.style.setProperty("--ratio", String(this.viewport.aspectRatio));
    this.stage.ariaBusy = this.outbox.acts.length ? "true" : null;
    this.stage.classList.toggle("low", !data.strokes && this.tools.length > 1);
    this.resultLabel.hidden = !overlay && !data.outlines;
    if (isNewPicture) {
      this.lineStart = this.dragged = null;
      this.viewport.fit();
    } else this.viewport.refresh();
  }

  /** @param {ViewerData} data @param {ViewerData | undefined} previous */
  showTools(data, previous) {
    const hasBrush = data.tools.some((tool) => tool.kind === "brush");
    this.tools = hasBrush || !data.tools.length ? [...data.tools, MOVE] : data.tools;
    if (JSON.stringify(previous?.tools) !== JSON.stringify(data.tools)) {
      this.toolbox.replaceChildren();
      for (const tool of this.tools.length > 1 ? this.tools : []) {
        const chip = addButton(this.toolbox, "", () => this.selectTool(tool.name), tool.label);
        if (tool.color) add(chip, "i", "dot").style.background = tool.color;
        add(chip, "span", "name", tool.label);
      }
    }
    this.sizeLabel.hidden = !hasBrush;
    this.fillLabel.hidden = !data.canFill;
    if (data.wanted && data.wanted !== previous?.wanted) this.selectTool(data.wanted);
    else this.selectTool(previous ? this.tool.name : this.tools[0].name);
  }

  /** @param {string} name */
  selectTool(name) {
    const tool = this.tools.find((candidate) => candidate.name === name) ?? this.tools[0];
    if (tool.name !== this.tool.name) this.lineStart = null;
    this.tool = tool;
    [...this.toolbox.children].forEach((chip, index) => (chip.ariaPressed = String(this.tools[index] === tool)));
    this.hint.textContent = this.fills ? `Click a thing to fill it with ${tool.label}.` : tool.hint;
    this.stage.dataset.kind = tool.kind;
  }

  /** The eraser has no colour, and never fills. */
  get fills() {
    return this.fillBox.checked && this.tool.kind === "brush" && Boolean(this.tool.color);
  }

  get paints() {
    return this.tool.kind === "brush" && !this.fills;
  }

  get dragPans() {
    return this.tool.kind === "move" || this.tool.kind === "point" || this.fills;
  }

  /** As a fraction of the picture's width. */
  get brushWidth() {
    const { aspectRatio, zoom } = this.viewport;
    return (this.size.valueAsNumber * Math.max(1, 1 / aspectRatio)) / BRUSH_UNITS / zoom;
  }

  /** @param {Act} act */
  send(act) {
    this.outbox.send({ picture: this.shown?.data.picture, tool: this.tool.name, ...act });
    this.stage.ariaBusy = "true";
  }

  /** @param {Point[]} points */
  useTool(points) {
    const paths = clipPath(points);
    if (!this.shown || !paths.length) return;
    if (this.paints) this.send({ paths, width: this.brushWidth });
    else if (this.fills || ["point", "area", "loop"].includes(this.tool.kind)) this.send({ points });
    else if (this.tool.kind === "line") {
      const ends = this.lineStart && points.length === 1 ? [this.lineStart, ...points] : points;
      this.lineStart = ends.length === 1 ? ends[0] : null;
      if (!this.lineStart) this.send({ points: ends });
    }
    this.requestDraw();
  }

  /** @param {PointerEvent} event */
  isSecondClick(event) {
    const last = this.lastClick;
    this.lastClick = { event, tool: this.tool.name };
    if (last?.tool !== this.tool.name) return false;
    return event.timeStamp - last.event.timeStamp <= DOUBLE_CLICK_MILLISECONDS && pixelsBetween(event, last.event) <= CLICK_PIXELS;
  }

  /** @param {boolean} isShown */
  showCursor(isShown) {
    this.isCursorShown = isShown;
    if (!isShown) this.cursor.point = this.viewport.center;
    this.requestDraw();
  }

  /** @param {PointerEvent} event */
  followPointer(event) {
    this.cursor.point = this.viewport.pointAt(event);
    this.isCursorShown = event.pointerType !== "touch";
    if (this.dragged || this.lineStart || this.tool.kind === "brush") this.requestDraw();
  }

  /** @param {Point[] | null} points */
  setDragged(points) {
    this.dragged = points;
    this.requestDraw();
  }

  listen() {
    const { stage, viewport } = this;
    trackGestures(stage, viewport, {
      wheel: "pan",
      anyButtonPans: true,
      onHover: (event) => this.followPointer(event),
      onPress: ({ start }) => this.setDragged([viewport.pointAt(start)]),
      onDrag: (event, _press, pixels) => {
        if (this.dragPans) viewport.panBy(pixels);
        else this.dragged?.push(viewport.pointAt(event));
        this.followPointer(event);
      },
      onRelease: (event, { hasMoved }) => {
        const points = this.dragged;
        this.setDragged(null);
        if (!points || (hasMoved ? this.dragPans : this.isSecondClick(event))) return;
        if (this.paints || this.tool.kind === "loop") this.useTool(points);
        else this.useTool(hasMoved ? [points[0], points[points.length - 1]] : [points[0]]);
      },
      onCancel: () => this.setDragged(null),
    });
    stage.onpointerleave = () => this.showCursor(false);
    stage.onkeydown = (event) => this.cursor.onKey(event);
  }

  /**
   * Those that the page has, then those on their way to it, then the one being made.
   * @param {ViewerData} data
   */
  strokesOf({ picture, strokes = [] }) {
    const unconfirmed = this.outbox.acts.filter((act) => act.picture === picture && act.paths);
    if (this.dragged && this.paints) {
      unconfirmed.push({ tool: this.tool.name, width: this.brushWidth, paths: clipPath(this.dragged) });
    }
    const all = [...strokes];
    for (const { tool, width, paths } of unconfirmed) {
      for (const points of paths) all.push({ tool, width, points });
    }
    return all;
  }

  /** Once a frame, however many moves there were. */
  requestDraw() {
    this.frameRequest ||= requestAnimationFrame(() => {
      this.frameRequest = 0;
      if (this.shown && this.stage.clientWidth) this.draw(this.shown);
    });
  }

  /** @param {Shown} shown */
  draw(shown) {
    // Marks need not wait for the overlay that came with them.
    const data = this.data?.picture === shown.data.picture ? this.data : shown.data;
    const box = this.viewport.pictureBox;
    const pen = clearCanvas(this.canvas, this.stage.clientWidth, this.stage.clientHeight);
    pen.drawImage(shown.photo, box.left, box.top, box.width, box.height);
    if (this.resultBox.checked) {
      if (shown.overlay) pen.drawImage(shown.overlay, box.left, box.top, box.width, box.height);
      drawOutlines(pen, box, data.outlines ?? [], new Set(data.chosen));
    }
    this.drawStrokes(pen, this.strokesOf(data));
    if (data.crop) this.dimOutside(pen, cornersOf(data.crop));
    const loop = (this.tool.kind === "loop" && this.dragged) || data.loop;
    if (loop && loop.length > 2) this.dimOutside(pen, loop);
    const start = this.tool.kind === "line" && (this.lineStart ?? this.dragged?.[0]);
    const line = start ? [start, this.dragged?.at(-1) ?? (this.isCursorShown ? this.cursor.point : start)] : data.line;
    if (line) this.drawLine(pen, line);
    const dragged = this.tool.kind === "area" && this.dragged;
    const frame = dragged && dragged.length > 1 ? [...dragged[0], ...dragged[dragged.length - 1]] : data.box;
    if (frame) this.drawBox(pen, frame);
    if (data.clicks) this.drawClicks(pen, data.clicks);
    if (this.isCursorShown) this.drawCursor(pen);
  }

  /** @param {CanvasRenderingContext2D} pen @param {Point[]} points @param {string} color @param {number} thickness */
  trace(pen, points, color, thickness) {
    const { left, top, width, height } = this.viewport.pictureBox;
    Object.assign(pen, { strokeStyle: color, lineWidth: thickness }).beginPath();
    pen.moveTo(left + points[0][0] * width + 0.01, top + points[0][1] * height); // A path of no length draws no dot.
    for (const [x, y] of points) pen.lineTo(left + x * width, top + y * height);
    pen.stroke();
  }

  /** @param {CanvasRenderingContext2D} pen @param {Stroke[]} strokes */
  drawStrokes(pen, strokes) {
    const { clientWidth, clientHeight } = this.stage;
    const layer = clearCanvas(this.strokeLayer, clientWidth, clientHeight);
    for (const { tool, width, points, rings } of strokes) {
      const color = this.colorOf(tool);
      layer.globalCompositeOperation = color ? "source-over" : "destination-out"; // The eraser has no colour.
      if (!rings?.length) this.trace(layer, points, color || "#000", width * this.viewport.pictureSize[0]);
      // A fill shows as its outline, so that the thing can still be seen and painted on.
      const rest = [...points];
      for (const size of rings ?? []) {
        const ring = rest.splice(0, size);
        this.trace(layer, [...ring, ring[0]], color || "#000", 3);
      }
    }
    pen.save();
    Object.assign(pen, { shadowColor: "#000", shadowBlur: 3 * devicePixelRatio });
    pen.drawImage(this.strokeLayer, 0, 0, clientWidth, clientHeight);
    pen.restore();
  }

  /** @param {CanvasRenderingContext2D} pen @param {Point[]} corners */
  dimOutside(pen, corners) {
    const { left, top, width, height } = this.viewport.pictureBox;
    const [inside, outside] = [new Path2D(), new Path2D()];
    for (const [x, y] of corners) inside.lineTo(left + x * width, top + y * height);
    inside.closePath();
    outside.rect(left, top, width, height);
    outside.addPath(inside);
    Object.assign(pen, { fillStyle: "#0009" }).fill(outside, "evenodd");
    Object.assign(pen, { strokeStyle: "#000", lineWidth: 4 }).stroke(inside);
    Object.assign(pen, { strokeStyle: "#fff", lineWidth: 2 }).stroke(inside);
  }

  /** @param {string} tool */
  colorOf(tool) {
    return this.tools.find(({ name }) => name === tool)?.color;
  }

  /** @param {CanvasRenderingContext2D} pen @param {number[]} box */
  drawBox(pen, box) {
    const corners = cornersOf(box);
    this.trace(pen, corners, "#000", 3);
    this.trace(pen, corners, "#fff", 1);
  }

  /**
   * Those that the page has, and those on their way to it. The sign tells them apart without colour.
   * @param {CanvasRenderingContext2D} pen @param {Click[]} clicks
   */
  drawClicks(pen, clicks) {
    /** @type {Click[]} */
    const unconfirmed = this.outbox.acts.filter((act) => act.points?.length === 1 && this.colorOf(act.tool)).map(({ points, tool }) => ({ at: points[0], tool }));
    const [across, down] = this.viewport.pictureSize.map((length) => 3.5 / length);
    for (const { at: [x, y], tool, color } of [...clicks, ...unconfirmed]) {
      this.trace(pen, [[x, y]], "#fff", 17);
      this.trace(pen, [[x, y]], color ?? this.colorOf(tool) ?? "#000", 14);
      this.trace(pen, [[x - across, y], [x + across, y]], "#000", 2);
      if (this.tools.some(({ name, kind }) => name === tool && kind === "area")) this.trace(pen, [[x, y - down], [x, y + down]], "#000", 2);
    }
  }

  /** @param {CanvasRenderingContext2D} pen @param {Point[]} ends */
  drawLine(pen, ends) {
    for (const [color, thickness] of Object.entries({ "#000": 5, "#fff": 2 })) {
      this.trace(pen, ends, color, thickness);
      for (const end of ends) this.trace(pen, [end], color, thickness + 6);
    }
  }

  /** @param {CanvasRenderingContext2D} pen */
  drawCursor(pen) {
    const isBrush = this.paints;
    if (!isBrush && !this.stage.matches(":focus-visible")) return;
    const { left, top, width, height } = this.viewport.pictureBox;
    const [x, y] = this.cursor.point;
    const radius = isBrush ? (this.brushWidth * width) / 2 : 4;
    for (const [color, extra] of Object.entries({ "#000": 1.5, "#fff": 0 })) {
      Object.assign(pen, { strokeStyle: color, lineWidth: 1.5 }).beginPath();
      pen.arc(left + x * width, top + y * height, radius + extra, 0, 2 * Math.PI);
      pen.stroke();
    }
  }
}
