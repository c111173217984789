// Which cluster is lit. The picture, the palette and the cube share it, and each watches it.
const light = (window.ksegLight ??= {
  watchers: {},
  hovered: null,
  pinned: null,
  isPassing: false, // the pointer is on its way across the picture, which should not flicker
  get lit() {
    return this.hovered ?? this.pinned;
  },
  set(changes) {
    if (Object.entries(changes).every(([name, value]) => this[name] === value)) return;
    Object.assign(this, changes);
    Object.values(this.watchers).forEach((watcher) => watcher());
  },
  hover(hovered, event, isPassing = false) {
    if (event.pointerType !== "touch") this.set({ hovered, isPassing });
  },
  pin(index) {
    this.set({ pinned: index === this.pinned ? null : index, hovered: null, isPassing: false });
  },
  clear() {
    this.set({ pinned: null, hovered: null });
  },
});

function isPale(hex) {
  const [red, green, blue] = hex.match(/\w\w/g).map((pair) => parseInt(pair, 16));
  return 0.3 * red + 0.59 * green + 0.11 * blue > 140;
}
