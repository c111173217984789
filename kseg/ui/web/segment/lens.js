const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

// Zoom and pan, shared by the panes. Places are fractions of the picture's width and height.
class Lens {
  zoom = 1;
  center = [0.5, 0.5];
  ratio = 1.5;

  constructor(panes, onChange) {
    Object.assign(this, { panes, onChange });
  }

  get room() {
    return [this.panes[0].clientWidth, this.panes[0].clientHeight];
  }

  get size() {
    const width = Math.min(this.room[0], this.room[1] * this.ratio) * this.zoom;
    return [width, width / this.ratio];
  }

  placeOf({ clientX, clientY }) {
    const boxes = this.panes.map((pane) => pane.getBoundingClientRect());
    const box = boxes.findLast(({ left, top }) => clientX >= left && clientY >= top) ?? boxes[0];
    const offsets = [clientX - box.left - box.width / 2, clientY - box.top - box.height / 2];
    return this.size.map((length, axis) => this.center[axis] + offsets[axis] / length);
  }

  zoomBy(factor, about = this.center) {
    const zoom = clamp(this.zoom * factor, 1, 16);
    this.center = about.map((at, axis) => at + ((this.center[axis] - at) * this.zoom) / zoom);
    this.zoom = zoom < 1.01 ? 1 : zoom;
    this.apply();
  }

  panBy(pixels) {
    this.center = this.size.map((length, axis) => this.center[axis] - pixels[axis] / length);
    this.apply();
  }

  apply() {
    const { room, size } = this;
    if (!size[0]) return;
    this.center = this.center.map((at, axis) => {
      const margin = Math.min(0.5, room[axis] / size[axis] / 2);
      return clamp(at, margin, 1 - margin);
    });
    const [left, top] = size.map((length, axis) => room[axis] / 2 - this.center[axis] * length);
    const box = `left:${left}px;top:${top}px;width:${size[0]}px;height:${size[1]}px`;
    this.panes.forEach((pane) => (pane.firstChild.style.cssText = box));
    this.onChange();
  }
}

// Tells a tap from a drag, and takes care of pinching and the wheel.
function steer(element, lens, { onTap, onDrag, onHover }) {
  const down = new Map();
  let first = null;
  let hasMoved = false;
  element.onpointerdown = (event) => {
    if (event.button || event.target.closest("button")) return;
    if (!down.size) first = event;
    hasMoved = down.size > 0;
    down.set(event.pointerId, event);
    element.setPointerCapture(event.pointerId);
    first.grabbed ??= event.target;
  };
  element.onpointermove = (event) => {
    const last = down.get(event.pointerId);
    if (!last) return onHover(event);
    const gap = (one, other) => Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY);
    if (!(hasMoved ||= gap(event, first) > 6)) return;
    down.set(event.pointerId, event);
    const other = [...down.values()].find((one) => one !== event);
    if (other) lens.zoomBy(gap(event, other) / (gap(last, other) || 1), lens.placeOf(other));
    else onDrag(event, [event.clientX - last.clientX, event.clientY - last.clientY], first.grabbed);
  };
  element.onpointerup = (event) => down.delete(event.pointerId) && !hasMoved && onTap(event, first.grabbed);
  element.onpointercancel = (event) => down.delete(event.pointerId);
  // A plain wheel scrolls the page, until the visitor has zoomed in.
  const onWheel = (event) => {
    if (!event.ctrlKey && !event.metaKey && lens.zoom === 1) return;
    event.preventDefault();
    lens.zoomBy(Math.exp(-clamp(event.deltaY, -30, 30) / 100), lens.placeOf(event));
  };
  element.addEventListener("wheel", onWheel, { passive: false });
}
