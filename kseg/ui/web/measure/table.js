// @ts-check
import { add, addButton } from "../shared/dom.js";

const ROW_PIXELS = 28;
const BLOCK_ROWS = 40; // the block in view is drawn, with one before it and two after
const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const FOUR_DIGITS = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });
const COLLATOR = new Intl.Collator("en", { numeric: true });

/**
 * @typedef {string | number | boolean | null} Cell
 * @typedef {{columns: string[], rows: Cell[][], chosen: Cell[], height: number}} TableData
 */

/** @param {Cell} value */
function cellText(value) {
  if (typeof value === "boolean") return value ? "yes" : "";
  if (typeof value !== "number") return value ?? "";
  return (Math.abs(value) >= 1000 ? WHOLE : FOUR_DIGITS).format(value);
}

/** @param {Cell} a @param {Cell} b */
function compareCells(a, b) {
  if (typeof a === "string" || typeof b === "string") return COLLATOR.compare(String(a ?? ""), String(b ?? ""));
  return Number(a ?? -1) - Number(b ?? -1);
}

/** A sortable table that draws only the rows near those in view. */
export class Table {
  order = { column: "", direction: 1 };
  firstDrawn = 0;
  /** @type {TableData} */
  data = { columns: [], rows: [], chosen: [], height: 0 };
  /** @type {Cell[][]} In the order shown. */
  rows = [];
  /** @type {Set<Cell>} */
  chosen = new Set();

  /** @param {Mount} mount */
  constructor({ root, outbox }) {
    this.root = root;
    this.outbox = outbox;
    this.pane = add(root, "div", "pane");
    this.pane.style.setProperty("--row-height", `${ROW_PIXELS}px`);
    this.pane.onscroll = () => {
      if (this.firstWanted !== this.firstDrawn) this.drawRows();
    };
    this.table = add(this.pane, "table");
    this.head = add(add(this.table, "thead"), "tr");
    this.body = add(this.table, "tbody");
  }

  get firstWanted() {
    return BLOCK_ROWS * Math.max(0, Math.floor(this.pane.scrollTop / ROW_PIXELS / BLOCK_ROWS) - 1);
  }

  /** @param {TableData} data */
  update(data) {
    const isNewChoice = String(this.data.chosen) !== String(data.chosen);
    this.data = data;
    this.chosen = new Set(data.chosen);
    this.pane.style.maxHeight = `${data.height}px`;
    this.table.ariaRowCount = String(data.rows.length + 1);
    this.draw();
    if (isNewChoice) this.scrollToChosen();
  }

  scrollToChosen() {
    const { pane } = this;
    const rowsInView = (pane.clientHeight - this.head.offsetHeight) / ROW_PIXELS;
    const top = pane.scrollTop / ROW_PIXELS;
    const index = this.rows.findIndex(([name]) => this.chosen.has(name));
    if (index < 0 || (index >= top && index + 1 <= top + rowsInView)) return;
    pane.scrollTop = (index + 0.5 - rowsInView / 2) * ROW_PIXELS;
    this.drawRows();
  }

  /** @param {string} column */
  sortBy(column) {
    this.order = { column, direction: column === this.order.column ? -this.order.direction : -1 };
    this.draw();
    this.head.querySelectorAll("button")[this.data.columns.indexOf(column)].focus();
  }

  draw() {
    const { columns, rows } = this.data;
    const { direction } = this.order;
    const sorted = columns.indexOf(this.order.column);
    this.rows = sorted < 0 ? rows : rows.toSorted((a, b) => direction * compareCells(a[sorted], b[sorted]));
    this.head.replaceChildren();
    columns.forEach((column, index) => {
      const cell = add(this.head, "th");
      if (index === sorted) cell.ariaSort = direction > 0 ? "ascending" : "descending";
      const arrow = index === sorted ? (direction > 0 ? " ▲" : " ▼") : "";
      addButton(cell, column + arrow, () => this.sortBy(column), `Sort by ${column}`);
    });
    this.drawRows();
  }

  drawRows() {
    const { body, rows } = this;
    const focused = this.root.activeElement?.closest("tr")?.ariaRowIndex;
    const first = (this.firstDrawn = Math.min(this.firstWanted, rows.length));
    const drawn = rows.slice(first, first + 4 * BLOCK_ROWS);
    body.style.setProperty("--above", `${first * ROW_PIXELS}px`);
    body.style.setProperty("--below", `${(rows.length - first - drawn.length) * ROW_PIXELS}px`);
    const lines = drawn.map((row, index) => this.lineOf(row, first + index));
    body.replaceChildren(...lines);
    lines.find((line) => line.ariaRowIndex === focused)?.querySelector("button")?.focus({ preventScroll: true });
  }

  /** @param {Cell[]} row @param {number} index */
  lineOf([name, ...values], index) {
    const line = document.createElement("tr");
    line.className = this.chosen.has(name) ? "chosen" : "";
    line.ariaRowIndex = String(index + 2);
    line.onclick = () => this.outbox.send({ row: name });
    addButton(add(line, "td"), String(name), null);
    for (const value of values) add(line, "td", "", cellText(value)).title = String(value ?? "");
    return line;
  }
}
