// The colour cube on its own. The element outlives reruns, so the camera stays where it was put.
export default function ({ parentElement: root, data }) {
  if (!root.view) {
    const box = add(root, "div", "scatter");
    const canvas = add(add(box, "div", "stage"), "canvas", "cube");
    const view = (root.view = { legend: add(box, "div", "legend"), camera: { ...OPENING_VIEW } });
    view.draw = () => {
      canvas.dataset.lit = light.lit ?? "";
      view.places = drawCube(canvas, view.camera, view.data, view.data, view.data.centers, light.lit);
    };
    const centerAt = ({ offsetX, offsetY }) => {
      const gaps = view.places.map(([x, y]) => Math.hypot(x - offsetX, y - offsetY));
      return Math.min(...gaps) < 20 ? gaps.indexOf(Math.min(...gaps)) : null;
    };
    steerCube(canvas, view.camera, view.draw);
    canvas.addEventListener("pointermove", (event) => event.buttons || light.hover(centerAt(event), event));
    canvas.onpointerleave = (event) => light.hover(null, event);
    canvas.onclick = (event) => centerAt(event) === null || light.pin(centerAt(event));
    light.watchers.cube = view.draw;
    new ResizeObserver(view.draw).observe(canvas);
  }
  const { legend, draw } = Object.assign(root.view, { data });
  legend.replaceChildren();
  data.methods.forEach(({ name, color }, index) => {
    const entry = add(legend, "span");
    const key = add(entry, "canvas");
    entry.append(name);
    drawMark(surface(key), [14, 14], index, color, 9);
  });
  add(legend, "span", "", data.caption);
  draw();
}
