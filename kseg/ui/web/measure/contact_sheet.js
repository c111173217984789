// @ts-check
import { add, addButton } from "../shared/dom.js";

/** @typedef {{title: string, image: string | null, lines: string[][], flag: string}} Tile */

export class ContactSheet {
  drawn = "";

  /** @param {Mount} mount */
  constructor({ root, outbox }) {
    this.outbox = outbox;
    this.grid = add(root, "div", "contact");
  }

  /** @param {{tiles: Tile[], canRemove: boolean}} data */
  update({ tiles, canRemove }) {
    const wanted = JSON.stringify([tiles, canRemove]);
    if (this.drawn === wanted) return;
    this.drawn = wanted;
    this.grid.replaceChildren();
    for (const tile of tiles) this.addTile(tile, canRemove);
  }

  /** @param {Tile} tile @param {boolean} canRemove */
  addTile({ title, image, lines, flag }, canRemove) {
    const figure = add(this.grid, "figure", flag ? "flagged" : "");
    const frame = add(figure, "div", "frame");
    /** @param {MouseEvent} event @param {boolean} remove */
    const send = (event, remove) => {
      if (event.detail < 2) this.outbox.send({ title, remove }); // A double click acts once.
    };
    if (image) {
      Object.assign(add(frame, "img"), { src: image, alt: title });
      addButton(frame, "", (event) => send(event, false), `Open ${title}`, "cover");
    }
    if (canRemove) addButton(frame, "✕", (event) => send(event, true), `Remove ${title}`, "remove");
    const caption = add(figure, "figcaption");
    add(caption, "b", "name", title).title = title;
    for (const [color, name, value] of lines) {
      const line = add(caption, "span", "line");
      if (color) add(line, "i", "dot").style.background = color;
      add(line, "span", "name", name).title = name;
      add(line, "b", "", value);
    }
    if (flag) add(caption, "span", "flag", `⚠ ${flag}`);
  }
}
