const MOST_ROWS = 500;

function cellText(value) {
  if (typeof value === "boolean") return value ? "yes" : "";
  if (typeof value !== "number") return value ?? "";
  const digits = Math.abs(value) >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 4 };
  return value.toLocaleString("en", digits);
}

function draw(root) {
  const { data, order } = root;
  const chosen = new Set(data.chosen);
  const place = data.columns.indexOf(order.column);
  const rows = [...data.rows];
  const compare = (a, b) => (typeof a === "string" ? a.localeCompare(b, "en", { numeric: true }) : (a ?? -1) - (b ?? -1));
  if (place >= 0) rows.sort((a, b) => order.way * compare(a[place], b[place]));
  const shown = rows.filter((row, index) => index < MOST_ROWS || chosen.has(row[0])).slice(0, 2 * MOST_ROWS);
  root.pane.replaceChildren();
  const table = add(root.pane, "table");
  const head = add(add(table, "thead"), "tr");
  data.columns.forEach((column, index) => {
    const cell = add(head, "th");
    if (index === place) cell.ariaSort = order.way > 0 ? "ascending" : "descending";
    const arrow = index === place ? (order.way > 0 ? " ▲" : " ▼") : "";
    const sort = () => {
      root.order = { column, way: index === place ? -order.way : -1 };
      draw(root);
      root.pane.querySelectorAll("th button")[index].focus();
    };
    button(cell, column + arrow, sort, `Sort by ${column}`);
  });
  const body = add(table, "tbody");
  for (const row of shown) {
    const line = add(body, "tr", chosen.has(row[0]) ? "chosen" : "");
    line.onclick = () => root.outbox.send({ row: row[0] });
    button(add(line, "td"), String(row[0]), null);
    for (const value of row.slice(1)) add(line, "td", "", cellText(value)).title = value ?? "";
  }
  if (shown.length < rows.length) add(root.pane, "p", "", `${shown.length} of ${rows.length} rows. Sort to see others; the spreadsheet has all.`);
}

export default function (component) {
  const { parentElement: root, data } = component;
  outbox(component);
  const pane = (root.pane ??= add(root, "div", "pane"));
  pane.style.maxHeight = `${data.height}px`;
  const isNewChoice = String(root.data?.chosen) !== String(data.chosen);
  Object.assign(root, { data, order: root.order ?? {} });
  const { scrollTop, scrollLeft } = pane;
  draw(root);
  pane.scrollTo(scrollLeft, scrollTop);
  const first = pane.querySelector(".chosen");
  if (!first || !isNewChoice) return;
  const down = first.offsetTop - pane.scrollTop;
  if (down < 50 || down > pane.clientHeight - 30) pane.scrollTop = first.offsetTop - pane.clientHeight / 2;
}
