export default function (component) {
  const { parentElement: root, data } = component;
  const box = outbox(component);
  const shown = JSON.stringify(data.tiles);
  if (root.shown === shown) return;
  root.shown = shown;
  (root.grid ??= add(root, "div", "contact")).replaceChildren();
  for (const { title, image, lines, flag } of data.tiles) {
    const tile = add(root.grid, "figure", flag ? "flagged" : "");
    const frame = add(tile, "div", "frame");
    if (image) Object.assign(add(frame, "img"), { src: image, alt: title });
    const press = (remove) => (event) => event.detail > 1 || box.send({ title, remove });
    if (image) button(frame, "", press(false), `Open ${title}`).className = "cover";
    if (data.can_remove) button(frame, "✕", press(true), `Remove ${title}`).className = "remove";
    const caption = add(tile, "figcaption");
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
