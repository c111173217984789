const PLAY_MILLISECONDS = 2200;
const GLIDE_MILLISECONDS = 600;

// Plays frames that were prepared in Python. It outlives reruns, and so do its camera and place.
class Player {
  camera = { ...OPENING_VIEW };
  step = 0;
  lanes = [];
  gone = new AbortController();

  constructor(root) {
    this.box = add(root, "div", "player");
    this.transport = add(this.box, "div", "transport");
    const button = (name, onclick) =>
      Object.assign(add(this.transport, "button", name.toLowerCase(), name), { onclick });
    this.back = button("Back", () => this.goByHand(this.step - 1));
    this.play = button("Play", () => this.setPlaying(!this.timer));
    this.next = button("Next", () => this.goByHand(this.step + 1));
    this.scrubber = Object.assign(add(this.transport, "input"), { type: "range", ariaLabel: "Step" });
    this.scrubber.oninput = () => this.goByHand(Number(this.scrubber.value));
    this.counter = add(this.transport, "output");
    new ResizeObserver(() => this.draw()).observe(this.box);
    const listening = { capture: true, signal: this.gone.signal };
    document.addEventListener("keydown", this.onKey, listening);
    document.addEventListener("pointerdown", () => (this.usesMouse = true), listening);
  }

  // Clickers send Page Up and Page Down, or the arrows. Someone who tabs around needs the arrows
  // for the control in focus; someone who clicked it does not.
  onKey = (event) => {
    if (!this.box.isConnected) return this.gone.abort();
    if (event.key === "Escape" && this.data.presenting) return this.outbox.send({ kind: "leave" });
    if (event.key === "Tab") this.usesMouse = false;
    const by = { PageDown: 1, ArrowRight: 1, PageUp: -1, ArrowLeft: -1 }[event.key];
    const target = event.composedPath()[0];
    // Once a lesson is chosen, the arrows step through it. Tab gives them back to the controls.
    if (["Enter", " "].includes(event.key) && target.matches("[role=radiogroup] *")) this.usesMouse = true;
    const isField = target.matches("input:not([type=checkbox]), textarea") && target !== this.scrubber;
    const wantsArrows = !this.usesMouse && target.matches("[role=radiogroup] *, .pointer, .cube");
    if (event.altKey || (event.key in ARROWS && (isField || wantsArrows))) return;
    if (this.last && by) this.goByHand(this.step + by);
    else if (!this.last && (event.key in ARROWS || (event.key === "Enter" && target === document.body))) {
      // Starts are being placed, and the keys move the cross wherever the focus was.
      this.lanes[0].picture.box.focus({ preventScroll: true });
      this.lanes[0].picture.onKey(event);
    } else return;
    event.preventDefault();
    event.stopPropagation();
  };

  addLane() {
    const box = this.box.insertBefore(add(this.box, "section", "lane"), this.transport);
    const heading = add(box, "h2");
    const lane = { box, name: add(heading, "small"), title: add(heading, "span") };
    lane.sentence = Object.assign(add(box, "p", "sentence"), { ariaLive: "polite" });
    lane.panels = add(box, "div", "panels");
    const figure = add(lane.panels, "figure");
    lane.picture = pointer(figure, "The picture", (at) => this.onPick(at));
    lane.spots = add(lane.picture.box, "div");
    lane.key = add(figure, "figcaption");
    lane.cube = add(add(lane.panels, "div"), "canvas", "cube");
    const side = add(lane.panels, "div");
    lane.chart = add(side, "canvas");
    lane.sums = add(side, "div", "sums");
    steerCube(lane.cube, this.camera, () => this.draw());
    this.lanes.push(lane);
  }

  onPick(at) {
    this.outbox.send({ kind: "pick", at });
  }

  load(data, outbox) {
    if (data.story !== this.data?.story) {
      this.setPlaying(false);
      this.step = 0;
      if (this.last === 0) this.usesMouse = true; // after the last start, the arrows step
    }
    Object.assign(this, { data, outbox, last: data.lanes[0].length - 1 });
    while (this.lanes.length < data.lanes.length) this.addLane();
    while (this.lanes.length > data.lanes.length) this.lanes.pop().box.remove();
    this.box.classList.toggle("presenting", data.presenting);
    this.box.classList.toggle("race", data.lanes.length > 1);
    this.transport.hidden = !this.last;
    this.scrubber.max = this.last;
    this.go(this.step);
  }

  setPlaying(isPlaying) {
    clearInterval(this.timer);
    this.timer = isPlaying && setInterval(() => this.go(this.step + 1), PLAY_MILLISECONDS);
    this.play.textContent = isPlaying ? "Pause" : "Play";
    if (isPlaying) this.go(this.step === this.last ? 0 : this.step + 1);
  }

  goByHand(step) {
    this.setPlaying(false);
    this.go(step);
  }

  go(wanted) {
    const isStill = matchMedia("(prefers-reduced-motion)").matches;
    this.glide = wanted === this.step + 1 && wanted <= this.last && !isStill ? performance.now() : null;
    this.scrubber.value = this.step = Math.min(this.last, Math.max(0, wanted));
    if (this.step === this.last) this.setPlaying(false);
    this.counter.textContent = `${this.step + 1} of ${this.last + 1}`;
    this.back.ariaDisabled = this.step === 0;
    this.next.ariaDisabled = this.step === this.last;
    this.lanes.forEach((lane, index) => this.show(lane, index));
    this.draw();
  }

  show(lane, index) {
    const { lanes, names, images, probe } = this.data;
    const frame = lanes[index][this.step];
    lane.name.textContent = names[index];
    lane.name.hidden = lanes.length === 1;
    for (const part of ["title", "sentence", "key"]) lane[part].textContent = frame[part];
    lane.picture.image.src = images[frame.image];
    lane.spots.replaceChildren();
    frame.spots.forEach((spot, number) => place(add(lane.spots, "div", "spot", number + 1), spot));
    lane.picture.box.classList.toggle("marked", Boolean(probe) || !this.last);
    lane.panels.classList.toggle("probing", Boolean(probe));
    lane.panels.classList.toggle("pair", this.data.isPair);
    lane.chart.hidden = Boolean(probe);
    lane.sums.hidden = !probe;
    if (probe) this.showSums(lane, probe, probe.sums[index][this.step]);
  }

  showSums(lane, probe, rows) {
    const entry = (parent, hex, words, className = "") => {
      const row = add(parent, "div", className);
      add(row, "i").style.background = hex;
      row.append(words);
      return row;
    };
    lane.picture.moveTo(probe.at);
    lane.sums.replaceChildren();
    const top = add(lane.sums, "header");
    entry(top, probe.hex, `This pixel is ${probe.text}`);
    add(top, "button", "", "Close").onclick = () => this.onPick(probe.at);
    const list = add(lane.sums, "div", "list");
    // Where height is short, the rows are set in two columns.
    const isCrowded = rows.length * this.lanes.length > 8;
    lane.sums.classList.toggle("many", rows.length > 4);
    lane.panels.classList.toggle("crowded", isCrowded);
    rows.forEach((row, number) => {
      const words = `${number + 1}: ${row.center} ${row.remark}`;
      add(entry(list, row.hex, words, row.wins ? "wins" : ""), "span", "", row.sum);
    });
    if (!rows.length) add(list, "div", "", "Its distances appear once there are centres.");
    const wins = list.querySelector(".wins");
    if (wins) list.scrollTop = wins.offsetTop + wins.offsetHeight - list.clientHeight;
  }

  draw() {
    cancelAnimationFrame(this.request);
    const done = this.glide ? Math.min(1, (performance.now() - this.glide) / GLIDE_MILLISECONDS) : 1;
    const eased = done * done * (3 - 2 * done);
    this.lanes.forEach((lane, index) => {
      const frames = this.data.lanes[index];
      const frame = frames[this.step];
      const before = frames[this.step - 1];
      const centers = frame.centers.map((center, number) => {
        const from = (!before?.own === !frame.own && before?.centers[number]) || center;
        return center.map((level, axis) => from[axis] + (level - from[axis]) * eased);
      });
      drawCube(lane.cube, this.camera, frame.own ?? this.data, frame, centers);
      drawChart(lane.chart, frame.chart);
    });
    if (done < 1) this.request = requestAnimationFrame(() => this.draw());
  }
}

export default function (component) {
  const { parentElement: root, data } = component;
  (root.player ??= new Player(root)).load(data, outbox(component));
}
