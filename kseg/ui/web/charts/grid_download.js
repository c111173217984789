// @ts-check
import { contextOf } from "../shared/canvas.js";
import { loadImage, saveFile } from "../shared/dom.js";

const [GAP, LINE] = [12, 32];

/** @typedef {{name: string, tiles: {title: string, source: string}[]}} Row */

/** @param {Row} row @param {number} side of a tile, in pixels */
async function loadRow({ name, tiles }, side) {
  const cells = await Promise.all(
    tiles.map(async ({ title, source }) => {
      const image = await loadImage(source);
      const scale = side / Math.max(image.width, image.height);
      return { title, image, width: Math.ceil(image.width * scale), height: Math.ceil(image.height * scale) };
    }),
  );
  return { name, cells, height: cells[0].height + 2 * LINE + GAP };
}

/** Draws the labelled grid and saves it, once for each request. */
export class GridDownload {
  lastRequest = "";

  /** @param {Mount} mount */
  constructor({ root }) {
    this.host = root.host;
  }

  /** @param {{rows?: Row[], tile: number, name: string, request: string}} data */
  async update(data) {
    if (!data.rows || this.lastRequest === data.request) return;
    this.lastRequest = data.request;
    const rows = await Promise.all(data.rows.map((row) => loadRow(row, data.tile)));
    const canvas = document.createElement("canvas");
    canvas.width = rows[0].cells.length * (data.tile + GAP) + GAP;
    canvas.height = rows.reduce((sum, { height }) => sum + height, 0);
    const pen = Object.assign(contextOf(canvas), { imageSmoothingEnabled: false });
    pen.fillStyle = "white";
    pen.fillRect(0, 0, canvas.width, canvas.height);
    pen.fillStyle = "black";
    const family = getComputedStyle(this.host).getPropertyValue("--st-font");
    for (const { name, cells, height } of rows) {
      pen.font = `600 24px ${family}`;
      pen.fillText(name, GAP, LINE - 4, canvas.width - 2 * GAP);
      pen.font = `22px ${family}`;
      cells.forEach((cell, column) => {
        const left = GAP + column * (data.tile + GAP);
        pen.fillText(cell.title, left, 2 * LINE - 8, data.tile);
        pen.drawImage(cell.image, left, 2 * LINE, cell.width, cell.height);
      });
      pen.translate(0, height);
    }
    canvas.toBlob((file) => {
      if (!file) throw new Error("The grid is too large for this browser to save.");
      saveFile(file, data.name);
    });
  }
}
