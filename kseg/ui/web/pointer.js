const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function add(parent, tag, className = "", text = "") {
  const child = Object.assign(document.createElement(tag), { className, textContent: text });
  return parent.appendChild(child);
}

function place(element, [x, y]) {
  Object.assign(element.style, { left: `${100 * x}%`, top: `${100 * y}%` });
}

// A picture on which a place is picked by mouse or keyboard, as fractions of its size.
function pointer(parent, label, onPick) {
  const box = add(parent, "div", "pointer");
  const image = add(box, "img");
  const cross = add(box, "div", "cross");
  let at = [0.5, 0.5];
  const moveTo = (point) => place(cross, (at = point.map((v) => Math.min(0.999, Math.max(0, v)))));
  moveTo(at);
  Object.assign(box, { tabIndex: 0, role: "application" });
  box.ariaLabel = `${label}. Arrow keys move the cross, Enter picks.`;
  image.alt = "";
  image.onload = () => box.style.setProperty("--ratio", image.naturalWidth / image.naturalHeight);
  box.onclick = (event) => {
    if (event.detail > 1) return; // the second half of a double click
    const { left, top, width, height } = image.getBoundingClientRect();
    moveTo([(event.clientX - left) / width, (event.clientY - top) / height]);
    onPick(at);
  };
  const onKey = (box.onkeydown = (event) => {
    const arrow = ARROWS[event.key];
    if (arrow) moveTo(at.map((v, axis) => v + arrow[axis] * (event.shiftKey ? 0.005 : 0.04)));
    else if (event.key === "Enter" || event.key === " ") event.repeat || onPick(at);
    else return;
    event.preventDefault();
  });
  return { box, image, moveTo, onKey };
}
