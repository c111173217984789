// A map of errors, in which each cell is a button.
const SIGNS = { Best: "★", Published: "◯", "Potential runs out": "×" };

export default function (component) {
  const { parentElement: root, data } = component;
  const box = outbox(component);
  const [across, down] = data.axes;
  const focused = root.activeElement?.dataset.ticks;
  root.map?.remove();
  root.map = add(root, "div", `map ${data.isNumbered ? "numbered" : "dense"}`);
  add(root.map, "b", "", `↓ ${down.title}`);
  const grid = add(root.map, "div", "grid");
  grid.style.setProperty("--columns", across.ticks.length);
  const cells = down.ticks.map((name, row) => {
    add(grid, "span", "row", name);
    return across.ticks.map((tick, column) => {
      const isHere = ([x, y]) => x === column && y === row;
      const marks = Object.keys(data.marks).filter((mark) => data.marks[mark].some(isHere));
      const error = data.errors[row][column];
      const text = data.isNumbered ? error : SIGNS[Object.keys(SIGNS).find((mark) => marks.includes(mark))];
      const label = [`${across.title} ${tick}`, `${down.title} ${name}`, `RMSE ${error}`, ...marks].join("; ");
      const cell = button(grid, text, () => box.send({ ticks: [tick, name] }), label);
      Object.assign(cell, { tabIndex: -1, ariaPressed: marks.includes("Current") });
      cell.dataset.ticks = [tick, name];
      cell.style.background = data.shades[row][column];
      cell.onkeydown = (event) => {
        if (!ARROWS[event.key]) return;
        cells[row + ARROWS[event.key][1]]?.[column + ARROWS[event.key][0]]?.focus();
        event.preventDefault();
      };
      return cell;
    });
  });
  (grid.querySelector("[aria-pressed=true]") ?? cells[0][0]).tabIndex = 0;
  cells.flat().find((cell) => cell.dataset.ticks === focused)?.focus({ preventScroll: true });
  ["", ...across.ticks].forEach((tick) => add(grid, "span", "column", tick));
  add(root.map, "b", "across", across.title);
  const legend = add(root.map, "div", "legend");
  const scale = add(legend, "span", "", `RMSE (levels): ${data.scale[0]}`);
  add(scale, "i", "scale").style.background = `linear-gradient(90deg, ${data.stops})`;
  scale.append(data.scale[1]);
  for (const mark of Object.keys(data.marks)) {
    const entry = add(legend, "span");
    add(entry, "i", SIGNS[mark] ? "" : "current", SIGNS[mark]);
    entry.append(mark);
  }
}
