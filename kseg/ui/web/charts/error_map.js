// @ts-check
import { add, addButton } from "../shared/dom.js";
import { ARROWS } from "../shared/keyboard_cursor.js";

/** @type {Record<string, string | undefined>} */
const SYMBOLS = { Best: "★", Published: "◯", "Potential runs out": "×" };

/**
 * @typedef {object} ErrorMapData
 * @property {{title: string, ticks: string[]}[]} axes
 * @property {string[][]} errors
 * @property {string[][]} shades
 * @property {Record<string, number[][]>} marks the column and row of the cells with each
 * @property {boolean} isNumbered
 * @property {string[]} scale
 * @property {string[]} stops
 */

/** A heat map of errors, in which each cell is a button. */
export class ErrorMap {
  /** @param {Mount} mount */
  constructor({ root, outbox }) {
    this.root = root;
    this.outbox = outbox;
    this.box = add(root, "div");
  }

  /** @param {ErrorMapData} data */
  update(data) {
    const { box } = this;
    const [xAxis, yAxis] = data.axes;
    const focused = this.root.activeElement?.getAttribute("data-ticks");
    box.replaceChildren();
    box.className = `map ${data.isNumbered ? "numbered" : "dense"}`;
    add(box, "b", "", `↓ ${yAxis.title}`);
    const grid = add(box, "div", "grid");
    grid.style.setProperty("--columns", String(xAxis.ticks.length));
    const rows = yAxis.ticks.map((tick, row) => {
      add(grid, "span", "row", tick);
      return xAxis.ticks.map((_, column) => this.addCell(grid, data, column, row));
    });
    rows.forEach((cells, row) => cells.forEach((cell, column) => {
      cell.onkeydown = (event) => {
        const arrow = ARROWS[event.key];
        if (!arrow) return;
        rows[row + arrow[1]]?.[column + arrow[0]]?.focus();
        event.preventDefault();
      };
    }));
    const cells = rows.flat();
    (cells.find((cell) => cell.ariaPressed === "true") ?? cells[0]).tabIndex = 0;
    cells.find((cell) => cell.dataset.ticks === focused)?.focus({ preventScroll: true });
    for (const tick of ["", ...xAxis.ticks]) add(grid, "span", "column", tick);
    add(box, "b", "across", xAxis.title);
    this.addLegend(data);
  }

  /** @param {HTMLElement} grid @param {ErrorMapData} data @param {number} column @param {number} row */
  addCell(grid, data, column, row) {
    const [xAxis, yAxis] = data.axes;
    const ticks = [xAxis.ticks[column], yAxis.ticks[row]];
    const marks = Object.keys(data.marks).filter((mark) => data.marks[mark].some(([x, y]) => x === column && y === row));
    const error = data.errors[row][column];
    const symbol = Object.entries(SYMBOLS).find(([mark]) => marks.includes(mark))?.[1] ?? "";
    const label = [`${xAxis.title} ${ticks[0]}`, `${yAxis.title} ${ticks[1]}`, `RMSE ${error}`, ...marks].join("; ");
    const cell = addButton(grid, data.isNumbered ? error : symbol, () => this.outbox.send({ ticks }), label);
    cell.tabIndex = -1;
    cell.ariaPressed = String(marks.includes("Current"));
    cell.dataset.ticks = String(ticks);
    cell.style.background = data.shades[row][column];
    return cell;
  }

  /** @param {ErrorMapData} data */
  addLegend(data) {
    const legend = add(this.box, "div", "legend");
    const scale = add(legend, "span", "", `RMSE (levels): ${data.scale[0]}`);
    add(scale, "i", "scale").style.background = `linear-gradient(90deg, ${data.stops})`;
    scale.append(data.scale[1]);
    for (const mark of Object.keys(data.marks)) {
      const entry = add(legend, "span");
      add(entry, "i", SYMBOLS[mark] ? "" : "current", SYMBOLS[mark]);
      entry.append(mark);
    }
  }
}
