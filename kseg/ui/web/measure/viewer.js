const MOST_ZOOM = 16;
const CLICK_PIXELS = 6; // a press that moves less is a click
const DOUBLE_CLICK_MILLISECONDS = 500;
const BRUSH_UNITS = 700; // of the slider, along the fitted picture's longer side
const MOVE = { name: "move", label: "Move", kind: "move", hint: "Drag to move the picture." };
const OUTLINES = { plain: "#fff03c", clump: "#ff5ad2", reference: "#46e6ff" };
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

const isInside = (point) => point.every((value) => value >= 0 && value <= 1);

// The parts of a path that lie on the picture, each cut off at the edge.
function clipPath(points) {
  const paths = isInside(points[0]) ? [[points[0]]] : [];
  points.slice(1).forEach((to, index) => {
    const from = points[index];
    let [enters, leaves] = [0, 1];
    for (const axis of [0, 1]) {
      const crossings = [0, 1].map((edge) => (edge - from[axis]) / (to[axis] - from[axis]));
      if (crossings.some(Number.isNaN)) continue; // It runs along an edge.
      enters = Math.max(enters, Math.min(...crossings));
      leaves = Math.min(leaves, Math.max(...crossings));
    }
    if (enters > leaves) return;
    const along = (share) => from.map((value, axis) => clamp(value + share * (to[axis] - value), 0, 1));
    if (!isInside(from)) paths.push([along(enters)]);
    paths.at(-1).push(along(leaves));
  });
  return paths;
}

// A picture to zoom, paint and point at, by mouse, touch or keyboard. Places are fractions of it.
class Viewer {
  zoom = 1;
  center = [0.5, 0.5];
  pointers = new Map();
  cursor = null;

  constructor(root) {
    const bar = add(root, "div", "bar");
    this.toolbox = add(bar, "div", "group");
    this.sizeLabel = add(bar, "label", "", "Brush");
    this.size = Object.assign(add(this.sizeLabel, "input"), { type: "range", min: 2, max: 60, value: 10, ariaLabel: "Brush size" });
    this.stage = Object.assign(add(root, "div", "stage"), { tabIndex: 0, role: "application" });
    this.stage.ariaLabel = "The picture. Arrow keys move the cursor, Enter uses the tool, plus and minus zoom.";
    this.canvas = add(this.stage, "canvas");
    const foot = add(root, "div", "bar");
    this.hint = add(foot, "span", "hint");
    this.showLabel = add(foot, "label");
    this.show = Object.assign(add(this.showLabel, "input"), { type: "checkbox", checked: true, onchange: () => this.draw() });
    this.showLabel.append("Show the result");
    const zooms = add(foot, "div", "group");
    button(zooms, "−", () => this.zoomBy(1 / 1.6), "Zoom out");
    button(zooms, "+", () => this.zoomBy(1.6), "Zoom in");
    button(zooms, "Fit", () => this.zoomBy(0), "Fit the picture");
    this.ink = document.createElement("canvas");
    this.listen();
    new ResizeObserver(() => this.draw()).observe(this.stage);
  }

  async update(data, box) {
    const old = this.data ?? {};
    Object.assign(this, { data, box });
    window.ksegViewer = this;
    window.ksegHistory?.refresh();
    this.showTools(old);
    const loaded = async (name) => {
      if (!data[name]) return null;
      const src = data[name].startsWith("/") ? new URL(`.${data[name]}`, location).href : data[name];
      if (this[name]?.src === src) return this[name];
      const image = Object.assign(new Image(), { src });
      return image.decode().then(() => image, () => null); // A later run may have withdrawn it.
    };
    const [photo, overlay] = await Promise.all([loaded("photo"), loaded("overlay")]);
    if (this.data !== data || !photo) return;
    if (this.picture !== data.picture) Object.assign(this, { zoom: 1, center: [0.5, 0.5], first: null, drag: null });
    Object.assign(this, { photo, overlay, picture: data.picture });
    this.stage.style.setProperty("--ratio", photo.width / photo.height);
    this.stage.ariaBusy = box.acts.length ? "true" : null;
    this.showLabel.hidden = !overlay && !data.outlines;
    this.stage.classList.toggle("low", !data.strokes && this.tools.length > 1);
    this.draw();
  }

  showTools(old) {
    const { data } = this;
    const paints = data.tools.some((tool) => tool.kind === "brush");
    this.tools = paints || !data.tools.length ? [...data.tools, MOVE] : data.tools;
    const name = data.wanted && data.wanted !== old.wanted ? data.wanted : this.tool?.name;
    if (JSON.stringify(old.tools) !== JSON.stringify(data.tools)) {
      this.toolbox.replaceChildren();
      for (const tool of this.tools.length > 1 ? this.tools : []) {
        const chip = button(this.toolbox, "", () => this.pick(tool.name), tool.label);
        if (tool.color) add(chip, "i", "dot").style.background = tool.color;
        add(chip, "span", "name", tool.label);
      }
    }
    this.sizeLabel.hidden = !paints;
    this.pick(name);
  }

  pick(name) {
    const tool = this.tools.find((one) => one.name === name) ?? this.tools[0];
    if (tool.name !== this.tool?.name) this.first = null;
    this.tool = tool;
    [...this.toolbox.children].forEach((chip, index) => (chip.ariaPressed = this.tools[index] === tool));
    this.hint.textContent = tool.hint;
    this.stage.dataset.kind = tool.kind;
  }

  send(tool, more = {}) {
    this.box.send({ picture: this.picture, tool, ...more });
    this.stage.ariaBusy = "true";
    window.ksegHistory?.refresh();
    this.draw();
  }

  // Where the picture lies on the stage, in CSS pixels.
  get frame() {
    const { clientWidth: across, clientHeight: down } = this.stage;
    const factor = this.zoom * Math.min(across / this.photo.width, down / this.photo.height);
    const [width, height] = [factor * this.photo.width, factor * this.photo.height];
    const margins = [across / width, down / height].map((seen) => Math.min(0.5, seen / 2));
    this.center = this.center.map((value, axis) => clamp(value, margins[axis], 1 - margins[axis]));
    return { left: across / 2 - this.center[0] * width, top: down / 2 - this.center[1] * height, width, height };
  }

  placeOf({ clientX, clientY }) {
    const [stage, { left, top, width, height }] = [this.stage.getBoundingClientRect(), this.frame];
    return [(clientX - stage.left - left) / width, (clientY - stage.top - top) / height];
  }

  zoomBy(factor, about = this.center) {
    const zoom = clamp(this.zoom * factor, 1, MOST_ZOOM);
    this.center = this.center.map((value, axis) => about[axis] + ((value - about[axis]) * this.zoom) / zoom);
    this.zoom = zoom;
    this.draw();
  }

  pan(across, down) {
    const { width, height } = this.frame;
    this.center = [this.center[0] - across / width, this.center[1] - down / height];
  }

  // As a fraction of the picture's width.
  get brushWidth() {
    return (this.size.value * Math.max(1, this.photo.height / this.photo.width)) / BRUSH_UNITS / this.zoom;
  }

  isSecondClick(event) {
    const last = this.lastClick;
    this.lastClick = { event, tool: this.tool.name };
    if (last?.tool !== this.tool.name || event.timeStamp - last.event.timeStamp > DOUBLE_CLICK_MILLISECONDS) return false;
    return Math.hypot(event.clientX - last.event.clientX, event.clientY - last.event.clientY) <= CLICK_PIXELS;
  }

  use(points) {
    const { kind, name } = this.tool;
    const paths = clipPath(points);
    if (!paths.length) return;
    if (kind === "brush") this.send(name, { paths, width: this.brushWidth });
    else if (kind === "point") this.send(name, { points });
    else if (kind === "line") {
      const ends = [...(this.first && points.length === 1 ? [this.first] : []), ...points];
      this.first = ends.length === 1 ? ends[0] : null;
      if (!this.first) this.send(name, { points: ends });
    }
  }

  listen() {
    const { stage, pointers } = this;
    stage.oncontextmenu = (event) => event.preventDefault();
    stage.onpointerdown = (event) => {
      if (!this.photo) return;
      stage.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, event);
      const pans = event.button > 0 || ["move", "point"].includes(this.tool.kind);
      this.drag = pointers.size > 1 ? null : { start: event, pans, points: [this.placeOf(event)] };
      this.draw();
    };
    stage.onpointermove = (event) => {
      if (!this.photo) return;
      const last = pointers.get(event.pointerId);
      if (last) pointers.set(event.pointerId, event);
      const other = [...pointers.values()].find((one) => one !== event);
      const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
      if (last && other) {
        this.pan((event.clientX - last.clientX) / 2, (event.clientY - last.clientY) / 2);
        const middle = { clientX: (event.clientX + other.clientX) / 2, clientY: (event.clientY + other.clientY) / 2 };
        this.zoomBy(apart(event, other) / Math.max(1, apart(last, other)), this.placeOf(middle));
      } else if (last && this.drag) {
        this.drag.hasMoved ||= apart(event, this.drag.start) > CLICK_PIXELS;
        if (this.drag.pans) this.pan(event.clientX - last.clientX, event.clientY - last.clientY);
        else this.drag.points.push(this.placeOf(event));
      }
      this.cursor = event.pointerType === "touch" ? null : this.placeOf(event);
      if (last || this.first || this.tool.kind === "brush") this.draw();
    };
    stage.onpointerup = stage.onpointercancel = (event) => {
      pointers.delete(event.pointerId);
      const { drag } = this;
      this.drag = null;
      if (drag && event.type === "pointerup" && !event.button && (drag.hasMoved ? !drag.pans : !this.isSecondClick(event))) {
        const { points } = drag;
        this.use(this.tool.kind === "brush" ? points : drag.hasMoved ? [points[0], points.at(-1)] : [points[0]]);
      }
      this.draw();
    };
    stage.onpointerleave = () => {
      this.cursor = null;
      this.draw();
    };
    stage.onwheel = (event) => {
      if (!this.photo || !(event.ctrlKey || event.metaKey || this.zoom > 1)) return;
      event.preventDefault();
      if (event.ctrlKey || event.metaKey) this.zoomBy(Math.exp(-clamp(event.deltaY, -40, 40) / 100), this.placeOf(event));
      else this.pan(-event.deltaX, -event.deltaY);
      this.draw();
    };
    stage.onkeydown = (event) => {
      const [arrow, at] = [ARROWS[event.key], this.cursor ?? this.center];
      const step = (event.shiftKey ? 0.004 : 0.03) / this.zoom;
      if (arrow) this.center = this.cursor = at.map((value, axis) => clamp(value + arrow[axis] * step, 0, 1));
      else if (event.key === "Enter" || event.key === " ") event.repeat || this.use([at]);
      else if ("+=-".includes(event.key) && !event.ctrlKey) this.zoomBy(event.key === "-" ? 1 / 1.6 : 1.6, at);
      else return;
      event.preventDefault();
      this.draw();
    };
  }

  // Those that the page has, then those on their way to it, then the one being made.
  get strokes() {
    const strokes = this.data.picture === this.picture ? [...(this.data.strokes ?? [])] : [];
    for (const act of this.box.acts.filter((one) => one.picture === this.picture)) {
      for (const points of act.paths ?? []) strokes.push({ ...act, points });
    }
    if (this.drag && !this.drag.pans && this.tool.kind === "brush") {
      for (const points of clipPath(this.drag.points)) strokes.push({ tool: this.tool.name, width: this.brushWidth, points });
    }
    return strokes;
  }

  drawOutlines(pen) {
    const { left, top, width, height } = this.frame;
    const onStage = (x, y) => [left + (x * width) / 10000, top + (y * height) / 10000];
    const chosen = new Set(this.data.chosen);
    const numbers = [];
    for (const { id, kind, at, across, lines } of this.data.outlines ?? []) {
      const [size, isChosen, path] = [across * width, chosen.has(id), new Path2D()];
      for (const line of lines) {
        path.moveTo(...onStage(line[0], line[1]));
        for (let index = 2; index < line.length; index += 2) path.lineTo(...onStage(line[index], line[index + 1]));
        path.closePath();
      }
      const weight = (size > 20 ? 1.5 : 1) + 2 * isChosen;
      if (isChosen) Object.assign(pen, { fillStyle: "#fff7" }).fill(path);
      if (size > 8 || isChosen) Object.assign(pen, { strokeStyle: "#000a", lineWidth: weight + 2 }).stroke(path);
      Object.assign(pen, { strokeStyle: isChosen ? "#fff" : OUTLINES[kind], lineWidth: weight }).stroke(path);
      // Numbers that would hide their objects wait for a closer look.
      const isAlways = kind !== "plain" || (isChosen && chosen.size < 30) || this.data.outlines.length < 60;
      const text = kind === "reference" ? "ref" : `${id}${kind === "clump" ? "?" : ""}`;
      if (size > 12 || isAlways) numbers.push([text, ...onStage(...at), size]);
    }
    Object.assign(pen, { textAlign: "center", textBaseline: "middle", fillStyle: "#fff", strokeStyle: "#000", lineWidth: 3 });
    for (const [text, x, y, size] of numbers) {
      pen.font = `600 ${clamp(0.45 * size, 11, 20)}px sans-serif`;
      const place = [x, size < 20 ? y - size / 2 - 8 : y];
      pen.strokeText(text, ...place);
      pen.fillText(text, ...place);
    }
  }

  // Once a frame, however many moves there were.
  draw() {
    this.frameRequest ??= requestAnimationFrame(() => {
      this.frameRequest = null;
      this.paint();
    });
  }

  paint() {
    if (!this.photo || !this.stage.clientWidth) return;
    const { left, top, width, height } = this.frame;
    const [pen, ink] = [this.canvas, this.ink].map((canvas) => {
      canvas.width = this.stage.clientWidth * devicePixelRatio;
      canvas.height = this.stage.clientHeight * devicePixelRatio;
      const context = Object.assign(canvas.getContext("2d"), { lineCap: "round", lineJoin: "round", imageSmoothingQuality: "high" });
      context.scale(devicePixelRatio, devicePixelRatio);
      return context;
    });
    const trace = (context, points, color, thickness) => {
      Object.assign(context, { strokeStyle: color, lineWidth: thickness }).beginPath();
      [points[0], ...points].forEach(([x, y], index) => context.lineTo(left + x * width + 0.01 * !index, top + y * height));
      context.stroke();
    };
    pen.drawImage(this.photo, left, top, width, height);
    if (this.overlay && this.show.checked) pen.drawImage(this.overlay, left, top, width, height);
    if (this.show.checked && this.data.picture === this.picture) this.drawOutlines(pen);
    for (const stroke of this.strokes) {
      const color = this.tools.find((tool) => tool.name === stroke.tool)?.color;
      ink.globalCompositeOperation = color ? "source-over" : "destination-out";
      trace(ink, stroke.points, color || "#000", stroke.width * width);
    }
    pen.save();
    Object.assign(pen, { shadowColor: "#000", shadowBlur: 3 * devicePixelRatio });
    pen.drawImage(this.ink, 0, 0, this.stage.clientWidth, this.stage.clientHeight);
    pen.restore();
    if (this.data.crop && this.data.picture === this.picture) {
      const [x0, y0, x1, y1] = this.data.crop;
      const [inside, outside] = [new Path2D(), new Path2D()];
      inside.rect(left + x0 * width, top + y0 * height, (x1 - x0) * width, (y1 - y0) * height);
      outside.rect(left, top, width, height);
      outside.addPath(inside);
      Object.assign(pen, { fillStyle: "#0009" }).fill(outside, "evenodd");
      Object.assign(pen, { strokeStyle: "#000", lineWidth: 4 }).stroke(inside);
      Object.assign(pen, { strokeStyle: "#fff", lineWidth: 2 }).stroke(inside);
    }
    const start = this.tool.kind === "line" && (this.drag?.hasMoved ? this.drag.points[0] : this.first);
    const line = start ? [start, this.drag?.points.at(-1) ?? this.cursor ?? start] : this.data.line;
    for (const [color, thickness] of line ? [["#000", 5], ["#fff", 2]] : []) {
      trace(pen, line, color, thickness);
      for (const end of line) trace(pen, [end], color, thickness + 6);
    }
    const radius = this.tool.kind === "brush" ? (this.brushWidth * width) / 2 : 4 * this.stage.matches(":focus-visible");
    for (const [color, extra] of this.cursor && radius ? [["#000", 1.5], ["#fff", 0]] : []) {
      Object.assign(pen, { strokeStyle: color, lineWidth: 1.5 }).beginPath();
      pen.arc(left + this.cursor[0] * width, top + this.cursor[1] * height, radius + extra, 0, 2 * Math.PI);
      pen.stroke();
    }
  }
}

export default function (component) {
  const { parentElement: root, data } = component;
  (root.viewer ??= new Viewer(root)).update(data, outbox(component));
}
