// The swatches, which light up and can be recoloured, and the ready paints beneath them.
const SETTLING_MILLISECONDS = 250;

function addSwatch(strip, root) {
  const box = add(strip, "div", "swatch");
  const face = add(box, "label", "face");
  const swatch = { box, face, number: add(face, "b"), input: add(face, "input") };
  const { input } = swatch;
  input.type = "color";
  swatch.label = button(box, "", () => light.pin(swatch.index));
  [swatch.hex, swatch.share] = [add(swatch.label, "code"), add(swatch.label, "span")];
  box.onpointermove = (event) => light.hover(swatch.index, event);
  box.onpointerleave = (event) => light.hover(null, event);
  swatch.fill = (color) => {
    face.style.background = color;
    swatch.hex.textContent = swatch.values ?? color;
    face.style.color = isPale(color) ? "#000" : "#fff";
  };
  const send = () => {
    if (!swatch.timer) return;
    swatch.timer = clearTimeout(swatch.timer);
    root.outbox.send({ kind: "recolor", index: swatch.index, color: input.value });
  };
  input.onclick = () => light.clear();
  input.onchange = send;
  input.oninput = () => {
    swatch.fill(input.value);
    window.ksegTryColor?.(swatch.index, input.value);
    clearTimeout(swatch.timer);
    swatch.timer = setTimeout(send, SETTLING_MILLISECONDS);
  };
  return swatch;
}

function addPaints(root, paints) {
  const row = add(root, "div", "paints");
  const send = (act) => root.outbox.send(act);
  const groups = ["sources", "inks"].map((name) => Object.assign(add(row, "div", name), { role: "group" }));
  [groups[0].ariaLabel, groups[1].ariaLabel] = ["Paint with", "Inks"];
  add(groups[1], "span", "", "Inks");
  const choices = paints.map(({ name, title, help, inks }) => {
    const choose = () => send({ kind: "paint", paint: name });
    const chip = button(groups[inks ? 1 : 0], inks ? "" : title, choose, inks ? `${title} inks` : title);
    if (!inks) return [name, Object.assign(chip, { title: help })];
    chip.style.background = `conic-gradient(${inks.map((ink, at) => `${ink} 0 ${25 * (at + 1)}%`)})`;
    return [name, chip];
  });
  const smooth = button(row, "Smooth", () => send({ kind: "smooth", isOn: smooth.ariaPressed !== "true" }));
  Object.assign(smooth, { className: "smooth", title: "Smooths the edges and absorbs specks, as a poster wants" });
  const restore = button(row, "Undo recolouring", () => send({ kind: "restore" }));
  restore.className = "restore";
  return { row, choices, smooth, restore };
}

export default function (component) {
  const { parentElement: root, data } = component;
  const isWaiting = outbox(component).acts.length > 0;
  const view = (root.view ??= { strip: add(root, "div", "strip"), swatches: [] });
  const { strip, swatches } = view;
  const canPaint = data.paints.length > 0;
  if (swatches.length !== data.swatches.length) light.clear();
  while (swatches.length > data.swatches.length) swatches.pop().box.remove();
  while (swatches.length < data.swatches.length) swatches.push(addSwatch(strip, root));
  strip.style.setProperty("--count", swatches.length);
  data.swatches.forEach(({ index, color, name, share, values, mapColor }, place) => {
    const swatch = Object.assign(swatches[place], { index, values });
    const { input, label, face } = swatch;
    if (!swatch.timer && !isWaiting) swatch.fill((input.value = color));
    swatch.number.textContent = index + 1;
    swatch.share.textContent = share;
    face.style.borderTop = mapColor ? `14px solid ${mapColor}` : "";
    input.disabled = !canPaint;
    face.title = canPaint ? `${name}: click to recolour` : name;
    input.ariaLabel = `Recolour ${index + 1}, ${name}`;
    label.title = label.ariaLabel = `Light up ${index + 1}, ${name}, ${share}`;
  });
  if (canPaint) view.paints ??= addPaints(root, data.paints);
  if (view.paints) {
    const { row, choices, smooth, restore } = view.paints;
    choices.forEach(([name, chip]) => (chip.ariaPressed = name === data.paint));
    smooth.ariaPressed = data.isSmooth;
    [row.hidden, restore.hidden] = [!canPaint, !data.isRecolored];
  }
  (light.watchers.palette = () =>
    swatches.forEach(({ index, box, label }) => {
      box.classList.toggle("lit", index === light.lit);
      label.ariaPressed = index === light.pinned;
    }))();
}
