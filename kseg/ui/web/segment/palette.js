// @ts-check
// The swatches, which highlight their clusters and can be recoloured, and the ready paints beneath.
import { isPale } from "../shared/colors.js";
import { add, addButton } from "../shared/dom.js";
import { highlight } from "../shared/highlight.js";
import { previewColor } from "./stage.js";

const DEBOUNCE_MILLISECONDS = 250;

/**
 * @typedef {{index: number, color: string, name: string, share: string, values: string | null, mapColor: string | null}} SwatchData
 * @typedef {{name: string, title: string, help?: string, inks?: string[]}} Paint
 * @typedef {{swatches: SwatchData[], paints: Paint[], paint: string, isSmooth: boolean, isRecolored: boolean}} PaletteData
 */

class Swatch {
  index = 0;
  timer = 0;
  /** @type {string | null} */
  values = null;

  /** @param {HTMLElement} strip @param {Mount["outbox"]} outbox */
  constructor(strip, outbox) {
    this.outbox = outbox;
    this.box = add(strip, "div", "swatch");
    this.face = add(this.box, "div", "face");
    this.number = add(this.face, "b");
    this.input = Object.assign(add(this.face, "input"), { type: "color" });
    this.button = addButton(this.box, "", () => highlight.togglePin(this.index));
    this.code = add(this.button, "code");
    this.share = add(this.button, "span");
    this.box.onpointermove = (event) => highlight.hover(this.index, event);
    this.box.onpointerleave = (event) => highlight.hover(null, event);
    this.input.onclick = () => highlight.clear();
    this.input.onchange = () => this.sendColor();
    this.input.oninput = () => {
      this.showColor(this.input.value);
      previewColor(this.index, this.input.value);
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.sendColor(), DEBOUNCE_MILLISECONDS);
    };
  }

  sendColor() {
    if (!this.timer) return;
    clearTimeout(this.timer);
    this.timer = 0;
    this.outbox.send({ kind: "recolor", index: this.index, color: this.input.value });
  }

  /** @param {string} color */
  showColor(color) {
    this.face.style.background = color;
    this.face.style.color = isPale(color) ? "#000" : "#fff";
    this.code.textContent = this.values ?? color;
  }

  /** @param {SwatchData} data @param {boolean} canPaint */
  update({ index, color, name, share, values, mapColor }, canPaint) {
    this.index = index;
    this.values = values;
    if (!this.timer && !this.outbox.acts.length) this.showColor((this.input.value = color));
    this.number.textContent = String(index + 1);
    this.share.textContent = share;
    this.face.style.borderTop = mapColor ? `14px solid ${mapColor}` : "";
    this.face.title = canPaint ? `${name}: click to recolour` : name;
    this.input.hidden = !canPaint;
    this.face.onclick = canPaint ? null : () => highlight.togglePin(index);
    this.input.ariaLabel = `Recolour ${index + 1}, ${name}`;
    this.button.title = this.button.ariaLabel = `Light up ${index + 1}, ${name}, ${share}`;
  }
}

class PaintBar {
  /** @param {Mount} mount @param {Paint[]} paints */
  constructor({ root, outbox }, paints) {
    this.row = add(root, "div", "paints");
    const sourceGroup = Object.assign(add(this.row, "div", "sources"), { role: "group", ariaLabel: "Paint with" });
    const inkGroup = Object.assign(add(this.row, "div", "inks"), { role: "group", ariaLabel: "Inks" });
    add(inkGroup, "span", "", "Inks");
    this.chips = paints.map(({ name, title, help, inks }) => {
      const choose = () => outbox.send({ kind: "paint", paint: name });
      const chip = inks ? addButton(inkGroup, "", choose, `${title} inks`) : addButton(sourceGroup, title, choose);
      if (inks) chip.style.background = `conic-gradient(${inks.map((ink, index) => `${ink} 0 ${25 * (index + 1)}%`)})`;
      if (help) chip.title = help;
      return { name, chip };
    });
    this.smooth = add(this.row, "button", "smooth", "Smooth");
    this.smooth.onclick = () => outbox.send({ kind: "smooth", isOn: this.smooth.ariaPressed !== "true" });
    this.smooth.ariaLabel = "Smooth";
    this.smooth.title = "Smooths the edges and absorbs specks, as a poster wants";
    this.restore = addButton(this.row, "Undo recolouring", () => outbox.send({ kind: "restore" }));
    this.restore.className = "restore";
  }

  /** @param {PaletteData} data */
  update(data) {
    for (const { name, chip } of this.chips) chip.ariaPressed = String(name === data.paint);
    this.smooth.ariaPressed = String(data.isSmooth);
    this.row.hidden = !data.paints.length;
    this.restore.hidden = !data.isRecolored;
  }
}

export class Palette {
  /** @type {Swatch[]} */
  swatches = [];
  /** @type {PaintBar | undefined} */
  paintBar;

  /** @param {Mount} mount */
  constructor(mount) {
    this.mount = mount;
    this.strip = add(mount.root, "div", "strip");
    highlight.addEventListener("change", () => this.showHighlight(), { signal: mount.signal });
  }

  /** @param {PaletteData} data */
  update(data) {
    const { strip, swatches } = this;
    const canPaint = data.paints.length > 0;
    this.mount.root.host.toggleAttribute("data-paints", canPaint); // The page makes room for them.
    if (swatches.length !== data.swatches.length) highlight.clear();
    for (const { box } of swatches.splice(data.swatches.length)) box.remove();
    while (swatches.length < data.swatches.length) swatches.push(new Swatch(strip, this.mount.outbox));
    swatches.forEach((swatch, position) => swatch.update(data.swatches[position], canPaint));
    if (canPaint) this.paintBar ??= new PaintBar(this.mount, data.paints);
    this.paintBar?.update(data);
    this.showHighlight();
  }

  showHighlight() {
    for (const { index, box, button } of this.swatches) {
      box.classList.toggle("lit", index === highlight.label);
      button.ariaPressed = String(index === highlight.pinned);
    }
  }
}
