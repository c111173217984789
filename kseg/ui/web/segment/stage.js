// @ts-check
// The original and the result, wiped across each other or side by side, and zoomed together.
import { contextOf } from "../shared/canvas.js";
import { isPale } from "../shared/colors.js";
import { servedUrl } from "../shared/connection.js";
import { add, addButton, closest, loadImage, place } from "../shared/dom.js";
import { clamp, isOnPicture } from "../shared/geometry.js";
import { highlight } from "../shared/highlight.js";
import { ARROWS, KeyboardCursor } from "../shared/keyboard_cursor.js";
import { trackGestures, Viewport, ZOOM_STEP } from "../shared/zoom_pan.js";
import { drawBoundaries, fetchLabelMap, innermostPoints, labelAt, packColor, paintLabels } from "./label_map.js";

const HOVER_DELAY_MILLISECONDS = 350;
const SHARPEN_DELAY_MILLISECONDS = 300;

/**
 * @import { LabelMap, LabelMapSource } from "./label_map.js"
 *
 * @typedef {object} StageData
 * @property {string} picture
 * @property {boolean} isSharp
 * @property {string} original
 * @property {LabelMapSource} labels
 * @property {string | null} image
 * @property {string[] | null} colors
 * @property {boolean} isOutlined
 * @property {boolean} canPick
 * @property {string[]} tags
 * @property {string[]} shades
 * @property {string} title
 * @property {string} caption
 * @property {string} hint
 *
 * @typedef {{data: StageData, labels: LabelMap}} Shown
 */

/** @type {Set<Stage>} */
const stages = new Set();

/**
 * Shows a cluster in a colour that is still being chosen.
 * @param {number} label @param {string} color
 */
export function previewColor(label, color) {
  for (const stage of stages) {
    if (stage.shown?.data.title !== "Result" || !stage.shown.data.colors) continue;
    stage.shown.data.colors[label] = color;
    stage.drawResult(stage.shown);
  }
}

/** @param {LabelMap | null | undefined} loaded @param {LabelMapSource} source */
const reuseOrFetch = (loaded, source) => (loaded?.url === source.url ? loaded : fetchLabelMap(source));

/** @param {StageData} data */
const viewName = ({ title, isOutlined }) => `${title} ${isOutlined}`;

export class Stage {
  /** @type {Map<string, number>} By the view's name. */
  wipes = new Map();
  /** @type {Shown | undefined} */
  shown;
  /** @type {StageData | undefined} */
  latestData;
  /** @type {number | null} */
  veiledLabel = null;
  isPaired = false;
  hoverTimer = 0;
  sharpenTimer = 0;

  /** @param {Mount} mount */
  constructor({ root, outbox, signal }) {
    this.host = /** @type {HTMLElement} */ (root.host);
    this.outbox = outbox;
    this.frame = Object.assign(add(root, "div", "frame"), { tabIndex: 0, role: "application" });
    const panes = ["before", "after"].map((name) => add(this.frame, "div", `pane ${name}`));
    this.sheets = panes.map((pane) => add(pane, "div", "sheet"));
    this.photos = this.sheets.map((sheet) => Object.assign(add(sheet, "img"), { alt: "", draggable: false }));
    this.canvas = add(this.sheets[1], "canvas", "result");
    this.veils = this.sheets.map((sheet) => add(sheet, "canvas", "veil"));
    this.numbers = add(this.sheets[1], "div", "numbers");
    const crosses = this.sheets.map((sheet) => add(sheet, "div", "cross"));
    add(panes[0], "span", "tag", "Original");
    this.title = add(panes[1], "span", "tag");
    this.status = Object.assign(add(this.frame, "span", "tag status"), { role: "status" });
    this.handle = Object.assign(add(this.frame, "div", "handle"), { tabIndex: 0, role: "slider" });
    this.handle.ariaLabel = "Wipe between the original and the result";
    this.viewport = new Viewport(panes, () => this.showViewport());
    const tools = add(this.frame, "div", "tools");
    this.zoomOutButton = addButton(tools, "−", () => this.viewport.zoomBy(1 / ZOOM_STEP), "Zoom out");
    this.zoomInButton = addButton(tools, "+", () => this.viewport.zoomBy(ZOOM_STEP), "Zoom in");
    this.pairButton = addButton(tools, "", () => this.setPaired(!this.isPaired), "Original beside the result", "pair");
    this.cursor = new KeyboardCursor(
      (point) => crosses.forEach((cross) => place(cross, point)),
      (point) => this.pick(point),
      this.viewport,
    );
    this.cursor.moveTo(this.cursor.point);
    this.listen();
    highlight.addEventListener("change", () => this.drawHighlight(), { signal });
    stages.add(this);
    signal.addEventListener("abort", () => stages.delete(this));
  }

  listen() {
    const { frame, viewport, handle } = this;
    trackGestures(frame, viewport, {
      wheel: "zoom",
      onHover: (event) => {
        const labels = closest(event, ".pane") && this.shown?.labels;
        this.hover(labels ? labelAt(labels, viewport.pointAt(event)) : null, event);
      },
      onDrag: (event, { target, hasMoved }, pixels) => {
        if (!hasMoved) return;
        if (viewport.zoom > 1 && target !== handle) viewport.panBy(pixels);
        else {
          const { left, width } = frame.getBoundingClientRect();
          this.wipeTo((event.clientX - left) / width);
          this.hover(null, event);
        }
      },
      onRelease: (event, { target, hasMoved }) => {
        if (!hasMoved && target !== handle) this.pick(viewport.pointAt(event));
      },
    });
    frame.onpointerleave = (event) => this.hover(null, event);
    frame.onkeydown = (event) => {
      if (event.target !== frame) return;
      if (event.key === "Escape") highlight.clear();
      this.cursor.onKey(event);
    };
    handle.onkeydown = (event) => {
      const arrow = ARROWS[event.key];
      if (event.ctrlKey || event.metaKey || !(arrow || event.key === "Home" || event.key === "End")) return;
      this.wipeTo(arrow ? this.wipe + arrow[0] / 20 : Number(event.key === "End"));
      event.preventDefault();
    };
  }

  /** @param {number | null} label @param {PointerEvent} event */
  hover(label, event) {
    clearTimeout(this.hoverTimer);
    if (highlight.pinned !== null && label !== null) return;
    const isShown = label === highlight.hovered && !highlight.isPassing;
    highlight.hover(label, event, !isShown);
    this.hoverTimer = setTimeout(() => highlight.settle(), HOVER_DELAY_MILLISECONDS);
  }

  /** @param {Point} point */
  pick(point) {
    if (!this.shown) return;
    if (!this.shown.data.canPick) {
      highlight.togglePin(labelAt(this.shown.labels, point));
      return;
    }
    clearTimeout(this.hoverTimer);
    highlight.clear();
    if (isOnPicture(point)) this.outbox.send({ kind: "pick", at: point });
  }

  /** How much of the frame shows the original. */
  get wipe() {
    const data = this.shown?.data;
    if (!data) return 0;
    const { pictureSize, zoom, paneSize } = this.viewport;
    const initial = 0.5 - (0.14 * pictureSize[0]) / zoom / (paneSize[0] || 1); // a third of the way into the picture
    return this.wipes.get(viewName(data)) ?? ((data.colors || data.image) && !data.isOutlined ? initial : 0);
  }

  /** @param {number} wipe */
  wipeTo(wipe) {
    if (this.shown) this.wipes.set(viewName(this.shown.data), clamp(wipe, 0, 1));
    this.showWipe();
  }

  showWipe() {
    this.frame.style.setProperty("--wipe", String(this.wipe));
    this.handle.ariaValueNow = String(Math.round(100 * this.wipe));
  }

  /** @param {boolean} isPaired */
  setPaired(isPaired) {
    this.isPaired = isPaired;
    this.pairButton.ariaPressed = String(isPaired);
    // The page reads the attribute, to give the pair its whole width.
    this.host.toggleAttribute("data-paired", this.frame.classList.toggle("paired", isPaired));
  }

  showViewport() {
    const { left, top, width, height } = this.viewport.pictureBox;
    const isIn = this.viewport.zoom > 1;
    for (const sheet of this.sheets) sheet.style.cssText = `left:${left}px;top:${top}px;width:${width}px;height:${height}px`;
    this.frame.classList.toggle("zoomed", isIn);
    if (!isIn && this.zoomOutButton.matches(":focus")) this.zoomInButton.focus();
    this.zoomOutButton.style.visibility = isIn ? "" : "hidden";
    this.showWipe();
    if (!this.shown) return;
    this.frame.classList.toggle("blocky", width > 3 * this.shown.labels.width);
    clearTimeout(this.sharpenTimer);
    if (isIn !== this.shown.data.isSharp && !this.outbox.acts.some((act) => act.kind === "zoom")) {
      this.sharpenTimer = setTimeout(() => this.outbox.send({ kind: "zoom", isIn }), SHARPEN_DELAY_MILLISECONDS);
    }
  }

  /** @param {StageData} data */
  async update(data) {
    this.latestData = data;
    const sources = [data.original, data.image ?? data.original].map(servedUrl);
    const loaded = await Promise.all([
      reuseOrFetch(this.shown?.labels, data.labels),
      ...sources.map(loadImage),
    ]).catch(() => null); // The server drops the files of a run that a newer one has replaced.
    if (!loaded || data !== this.latestData) return;
    const [labels] = loaded;
    const { shown: previous, frame, viewport } = this;
    const isNewPicture = data.picture !== previous?.data.picture;
    if (isNewPicture || (labels !== previous?.labels && data.isSharp === previous?.data.isSharp)) highlight.clear();
    this.shown = { data, labels };
    this.veiledLabel = null;
    this.photos.forEach((photo, side) => {
      if (photo.src !== sources[side]) photo.src = sources[side];
    });
    viewport.aspectRatio = labels.width / labels.height;
    frame.style.setProperty("--ratio", String(viewport.aspectRatio));
    frame.classList.toggle("picking", data.canPick);
    frame.classList.toggle("painted", Boolean(data.colors));
    frame.ariaLabel = `${data.hint || data.caption || data.title}. Arrow keys move the cross, Enter picks, plus and minus zoom.`;
    this.title.textContent = data.title;
    this.setPaired(this.isPaired);
    this.drawResult(this.shown);
    this.drawHighlight();
    if (isNewPicture) viewport.fit();
    else viewport.refresh();
    this.host.dataset.shown = data.caption;
  }

  /** @param {Shown} shown */
  drawResult({ data, labels }) {
    const colors = data.colors?.map((color) => packColor(color)) ?? [];
    const lineColor = data.colors ? "#ffffff" : "#fff03c";
    paintLabels(this.canvas, labels, [0, ...colors], (pixels) => data.isOutlined && drawBoundaries(pixels, labels, lineColor));
    this.numbers.replaceChildren();
    if (!data.isOutlined || !data.colors) return;
    for (const { label, point } of innermostPoints(labels)) place(add(this.numbers, "b", "", label + 1), point);
  }

  drawHighlight() {
    if (!this.shown) return;
    const { data, labels } = this.shown;
    const label = highlight.isPassing ? highlight.pinned : highlight.label;
    this.status.textContent = data.hint || (data.tags[highlight.label ?? -1] ?? "");
    this.frame.dataset.lit = String(label ?? "");
    if (label === null || label === this.veiledLabel) return;
    this.veiledLabel = label;
    // A pale cluster stands out of a dark veil, and a dark one out of a pale veil.
    const veil = packColor(isPale(data.shades[label] ?? "#000000") ? "#15171b" : "#fdfcfa", 215);
    const colors = Array.from({ length: Math.max(data.tags.length, label + 1) + 1 }, () => veil);
    colors[label + 1] = 0;
    const [before, after] = this.veils;
    paintLabels(after, labels, colors);
    contextOf(Object.assign(before, { width: labels.width, height: labels.height })).drawImage(after, 0, 0);
  }
}
