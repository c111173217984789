// The original and the result, wiped across each other or side by side, and zoomed together.
const REST_MILLISECONDS = 350;

class Stage {
  wipes = {}; // by the view's title
  cursor = [0.5, 0.5];

  constructor(root) {
    this.host = root.host;
    const frame = (this.frame = add(root, "div", "frame"));
    Object.assign(frame, { tabIndex: 0, role: "application" });
    const panes = ["before", "after"].map((name) => add(frame, "div", `pane ${name}`));
    const sheets = panes.map((pane) => add(pane, "div", "sheet"));
    this.photos = sheets.map((sheet) => Object.assign(add(sheet, "img"), { alt: "", draggable: false }));
    this.canvas = add(sheets[1], "canvas", "result");
    this.veils = sheets.map((sheet) => add(sheet, "canvas", "veil"));
    this.numbers = add(sheets[1], "div", "numbers");
    this.crosses = sheets.map((sheet) => add(sheet, "div", "cross"));
    add(panes[0], "span", "tag", "Original");
    this.title = add(panes[1], "span", "tag");
    this.told = Object.assign(add(frame, "span", "tag told"), { role: "status" });
    this.handle = Object.assign(add(frame, "div", "handle"), { tabIndex: 0, role: "slider" });
    this.handle.ariaLabel = "Wipe between the original and the result";
    const tools = add(frame, "div", "tools");
    this.pair = button(tools, "", () => this.setPaired(!this.isPaired), "Side by side");
    this.pair.className = "pair";
    this.out = button(tools, "−", () => this.lens.zoomBy(1 / 2), "Zoom out");
    button(tools, "+", () => this.lens.zoomBy(2), "Zoom in");
    this.lens = new Lens(panes, () => this.onZoom());
    this.listen();
  }

  listen() {
    const { frame, lens, handle } = this;
    steer(frame, lens, {
      onTap: (event, grabbed) => grabbed === handle || this.pick(lens.placeOf(event)),
      onDrag: (event, pixels, grabbed) => {
        if (lens.zoom > 1 && grabbed !== handle) return lens.panBy(pixels);
        const { left, width } = frame.getBoundingClientRect();
        this.wipeTo((event.clientX - left) / width);
        this.hover(null, event);
      },
      onHover: (event) => {
        const isOnPicture = this.map && event.target.closest(".pane");
        this.hover(isOnPicture ? labelAt(this.map, lens.placeOf(event)) : null, event);
      },
    });
    frame.onpointerleave = (event) => this.hover(null, event);
    frame.onkeydown = (event) => this.onKey(event);
    new ResizeObserver(() => lens.apply()).observe(lens.panes[0]);
    light.watchers.stage = () => this.drawLight();
    window.ksegTryColor = (index, color) => this.tryColor(index, color);
  }

  onKey(event) {
    const [arrow, zoom] = [ARROWS[event.key], { "+": 2, "=": 2, "-": 1 / 2 }[event.key]];
    if (event.target.closest("button") || event.ctrlKey || event.metaKey) return;
    if (event.target === this.handle) {
      const to = arrow ? this.wipe + arrow[0] / 20 : { Home: 0, End: 1 }[event.key];
      if (to === undefined) return;
      this.wipeTo(to);
    } else if (arrow) {
      const step = (event.shiftKey ? 0.005 : 0.04) / this.lens.zoom;
      this.lens.center = this.cursor = this.cursor.map((at, axis) => clamp(at + arrow[axis] * step, 0, 0.999));
      this.crosses.forEach((cross) => place(cross, this.cursor));
      this.lens.apply();
    } else if (zoom) this.lens.zoomBy(zoom, this.cursor);
    else if (event.key === "Enter" || event.key === " ") event.repeat || this.pick(this.cursor);
    else if (event.key === "Escape") light.clear();
    else return;
    event.preventDefault();
  }

  hover(label, event) {
    clearTimeout(this.resting);
    if (light.pinned !== null && label !== null) return;
    const isShown = label === light.hovered && !light.isPassing;
    light.hover(label, event, !isShown);
    this.resting = setTimeout(() => light.set({ isPassing: false }), REST_MILLISECONDS);
  }

  pick(at) {
    if (!this.map) return;
    if (!this.data.canPick) return light.pin(labelAt(this.map, at));
    clearTimeout(this.resting);
    light.clear();
    if (at.every((one) => one >= 0 && one < 1)) this.box.send({ kind: "pick", at });
  }

  get wipe() {
    const { title, colors, image, kept, isOutlined } = this.data;
    const { size, zoom, room } = this.lens;
    const opening = 0.5 - (0.14 * size[0]) / zoom / (room[0] || 1); // a third of the way into the picture
    return kept ? 0 : (this.wipes[title + isOutlined] ?? ((colors || image) && !isOutlined ? opening : 0));
  }

  wipeTo(wipe) {
    if (wipe !== undefined) this.wipes[this.data.title + this.data.isOutlined] = clamp(wipe, 0, 1);
    this.frame.style.setProperty("--wipe", this.wipe);
    this.handle.ariaValueNow = Math.round(100 * this.wipe);
  }

  setPaired(isPaired) {
    this.pair.ariaPressed = this.isPaired = isPaired;
    // The page reads the attribute, to give the pair its whole width.
    this.host.toggleAttribute("data-paired", this.frame.classList.toggle("paired", isPaired && !this.data.kept));
  }

  onZoom() {
    const isIn = this.lens.zoom > 1;
    this.frame.classList.toggle("zoomed", isIn);
    this.frame.classList.toggle("blocky", this.lens.size[0] > 3 * this.map?.width);
    this.out.disabled = !isIn;
    this.wipeTo();
    clearTimeout(this.sharpening);
    if (isIn !== this.data.isSharp && !this.box.acts.some((act) => act.kind === "zoom")) {
      this.sharpening = setTimeout(() => this.box.send({ kind: "zoom", isIn }), 300);
    }
  }

  async show(data, box) {
    const isNew = data.picture !== this.data?.picture;
    Object.assign(this, { latest: data, box }).data ??= data;
    const load = (known, wanted) => (known?.url === wanted?.url ? known : wanted && fetchMap(wanted));
    const sources = [data.original, data.image ?? data.original].map(fromRoot);
    const decoded = sources.map((src) => Object.assign(new Image(), { src }).decode());
    const loading = [load(this.map, data.labels), load(this.kept, data.kept), ...decoded];
    // The server drops the files of a run that a newer one has replaced.
    const loaded = await Promise.all(loading).catch(() => null);
    if (!loaded || data !== this.latest) return;
    const [map, kept] = loaded;
    if (isNew || (map !== this.map && data.isSharp === this.data.isSharp)) light.clear();
    Object.assign(this, { data, map, kept, veiled: undefined });
    this.photos.forEach((photo, side) => photo.getAttribute("src") === sources[side] || (photo.src = sources[side]));
    if (isNew) this.lens.zoom = 1;
    this.lens.ratio = map.width / map.height;
    this.frame.style.setProperty("--ratio", this.lens.ratio);
    this.frame.classList.toggle("cutting", Boolean(kept));
    this.frame.classList.toggle("picking", data.canPick);
    this.frame.classList.toggle("painted", Boolean(data.colors));
    this.frame.ariaLabel = `${data.hint || data.caption || data.title}. Arrow keys move the cross, Enter picks, plus and minus zoom.`;
    this.title.textContent = data.title;
    this.crosses.forEach((cross) => place(cross, this.cursor));
    this.setPaired(Boolean(this.isPaired));
    this.draw();
    this.drawLight();
    this.lens.apply();
    this.host.dataset.shown = data.caption;
  }

  get paper() {
    return getComputedStyle(this.frame).getPropertyValue("--st-background-color");
  }

  draw() {
    const { data, map, kept } = this;
    if (kept) {
      const veil = kept.values.includes(2) ? packed(this.paper, 170) : 0;
      paint(this.canvas, kept, [0, veil], (pixels) => outline(pixels, map, "#ffffff"));
    } else {
      const colors = data.colors?.map((color) => packed(color)) ?? [];
      const line = data.colors ? "#ffffff" : "#fff03c";
      paint(this.canvas, map, [0, ...colors], (pixels) => data.isOutlined && outline(pixels, map, line));
    }
    this.numbers.replaceChildren();
    if (!data.isOutlined || !data.colors) return;
    hearts(map).forEach(([label, at]) => place(add(this.numbers, "b", "", label + 1), at));
  }

  tryColor(index, color) {
    if (this.data.title !== "Result" || !this.map) return;
    this.data.colors[index] = color;
    this.draw();
  }

  drawLight() {
    const { data, map, veils } = this;
    if (!map || !this.host.isConnected) return;
    const lit = light.isPassing && !data.kept ? light.pinned : light.lit;
    this.told.textContent = data.hint || (data.tags[light.lit] ?? "");
    this.frame.dataset.lit = lit ?? "";
    if (lit === null || lit === this.veiled) return;
    this.veiled = lit;
    const colors = Array(Math.max(data.tags.length, lit + 1) + 1).fill(data.kept ? 0 : packed(this.shade(lit), 215));
    paint(veils[1], map, colors.with(lit + 1, data.kept ? packed("#ffffff", 45) : 0));
    Object.assign(veils[0], { width: map.width, height: map.height }).getContext("2d").drawImage(veils[1], 0, 0);
  }

  // A pale cluster stands out of a dark veil, and a dark one out of a pale veil.
  shade(label) {
    return isPale(this.data.shades[label] ?? "#000000") ? "#15171b" : "#fdfcfa";
  }
}

export default function (component) {
  const { parentElement: root, data } = component;
  (root.stage ??= new Stage(root)).show(data, outbox(component));
}
