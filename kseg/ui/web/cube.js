const OPENING_VIEW = { turn: 0.55, tilt: 0.35, zoom: 1 };

// Clears a canvas at the screen's resolution, and returns it with the page's type and colours.
function surface(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  const style = getComputedStyle(canvas);
  const em = parseFloat(style.fontSize);
  const paper = style.getPropertyValue("--st-background-color");
  const accent = style.getPropertyValue("--st-primary-color");
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { textBaseline: "middle", lineCap: "round", lineJoin: "round" });
  const line = (points, color, thickness, dash = []) => {
    pen.beginPath();
    points.forEach(([x, y]) => pen.lineTo(x, y));
    pen.setLineDash(dash);
    Object.assign(pen, { strokeStyle: color, lineWidth: thickness }).stroke();
  };
  const disc = ([x, y], radius, fill, edge, thickness, dash = []) => {
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.setLineDash(dash);
    if (fill) Object.assign(pen, { fillStyle: fill }).fill();
    if (edge) Object.assign(pen, { strokeStyle: edge, lineWidth: thickness }).stroke();
  };
  const text = (words, [x, y], { size = 0.8, align = "center", color = style.color } = {}) => {
    pen.setLineDash([]);
    Object.assign(pen, { font: `600 ${size * em}px ${style.fontFamily}`, textAlign: align });
    Object.assign(pen, { strokeStyle: paper, lineWidth: 4 }).strokeText(words, x, y);
    Object.assign(pen, { fillStyle: color }).fillText(words, x, y);
  };
  return { width, height, em, ink: style.color, paper, accent, line, disc, text };
}

// A method's mark. Outlines of different shapes and sizes stay readable on top of one another.
function drawMark({ line, paper }, [x, y], index, color, unit) {
  const sides = [24, 4, 3, 6, 4, 3, 5, 8][index % 8];
  const radius = unit * (0.45 + 0.13 * index);
  const corners = Array.from({ length: sides + 1 }, (_, corner) => {
    const angle = (2 * Math.PI * (corner + (index % 8 > 3 ? 0.5 : 0))) / sides;
    return [x + radius * Math.sin(angle), y - radius * Math.cos(angle)];
  });
  line(corners, paper, 4.5);
  line(corners, color, 2.5);
}

// No perspective, so the sphere that a radius reaches is a true circle from every side.
// Returns where the centres were drawn.
function drawCube(canvas, camera, data, frame, centers, lit = null) {
  const tools = surface(canvas);
  const { width, height, em, ink, paper, accent, line, disc, text } = tools;
  const scale = (Math.min(width, height) / 418) * camera.zoom;
  const mark = Math.min(em, height / 16) * (centers.length > 16 ? 0.65 : 1);
  const project = (color) => {
    const [r, g, b] = color.map((level) => (level - 127.5) * scale);
    const across = r * Math.cos(camera.turn) + g * Math.sin(camera.turn);
    const away = g * Math.cos(camera.turn) - r * Math.sin(camera.turn);
    const up = b * Math.cos(camera.tilt) + away * Math.sin(camera.tilt);
    const depth = away * Math.cos(camera.tilt) - b * Math.sin(camera.tilt);
    return [width / 2 + across, height / 2 - up, depth];
  };
  const corner = (bits) => project([1, 2, 4].map((bit) => (bits & bit ? 255 : 0)));
  for (let from = 0; from < 8; from++) {
    for (const bit of [1, 2, 4]) {
      if (!(from & bit)) line([corner(from), corner(from | bit)], "#8888", 1);
    }
  }
  // Each axis is an outer edge in the opening view, so that its name stays clear of the cloud.
  const axes = [
    ["Red", "#e04438", 0, 1, [110, -25, -25]],
    ["Green", "#2a9d4b", 1, 3, [295, 150, -25]],
    ["Blue", "#3d7fe8", 0, 4, [0, 0, 285]],
  ];
  axes.forEach(([, color, from, to]) => line([corner(from), corner(to)], color, mark / 7));
  const hexAt = (colors, index) => colors.slice(6 * index, 6 * index + 6);
  const levels = (hex) => hex.match(/../g).map((pair) => parseInt(pair, 16));
  data.sizes
    .map((size, index) => ({ size, index, at: project(levels(hexAt(data.points, index))) }))
    .sort((a, b) => b.at[2] - a.at[2])
    .forEach(({ size, index, at }) => {
      const color = `#${hexAt(frame.cloud ?? data.points, index)}`;
      const isUnlit = frame.owners && lit !== null && frame.owners[index] !== lit;
      const fade = isUnlit ? "18" : frame.methods?.length ? "40" : "";
      disc(at, mark * (0.13 + size / 220), color + fade, !fade && "#8889", 0.7);
    });
  axes.forEach(([name, color, , , at], index) => {
    text(data.areDirections ? ["1st", "2nd", "3rd"][index] : name, project(at), { color });
  });
  if (!data.areDirections) {
    text(0, project([-12, -12, -12]), { size: 0.7 });
    text(255, project([262, -12, -18]), { size: 0.7 });
  }
  frame.methods?.forEach(({ color, centers: own }, index) => {
    own.forEach((center) => drawMark(tools, project(center), index, color, mark));
  });
  if (frame.ring) {
    const dashes = [mark / 2, mark / 2];
    disc(project(frame.ring.center), frame.ring.radius * scale, "#8882", accent, mark / 5, dashes);
    disc([em, em], em / 2, null, accent, mark / 7, [4, 5]);
    text(frame.ring.label, [1.9 * em, em], { size: 1, align: "left", color: accent });
  }
  frame.paths.forEach((path, index) => {
    const points = [...path.slice(0, -1), centers[index]].map(project);
    line(points, paper, mark / 2.5);
    line(points, ink, mark / 5);
  });
  const pixel = data.probe && project(data.probe.color);
  if (pixel) centers.forEach((center) => line([pixel, project(center)], accent, mark / 7, [6, 6]));
  centers.map(project).forEach((at, index) => {
    if (index === lit) disc(at, 1.25 * mark, paper, accent, mark / 4);
    disc(at, 0.85 * mark, frame.colors[index], ink, mark / 9);
    disc(at, 0.48 * mark, paper);
    // A start that has hardly moved would cover the number, so it is shown on the rim.
    const start = frame.paths[index] && project(frame.paths[index][0]);
    if (start) {
      const [across, down] = [start[0] - at[0], start[1] - at[1]];
      const [angle, away] = [Math.atan2(down, across), Math.max(Math.hypot(across, down), 0.8 * mark)];
      const ring = [at[0] + away * Math.cos(angle), at[1] + away * Math.sin(angle)];
      disc(ring, mark / 4, paper, accent, mark / 7);
    }
    text(index + 1, at, { size: (0.85 * mark) / em });
  });
  if (pixel) disc(pixel, mark / 2.6, data.probe.hex, accent, mark / 5);
  return centers.map(project);
}

function steerCube(canvas, camera, redraw) {
  const turn = (across, down) => {
    camera.turn += across;
    camera.tilt = Math.min(1.5, Math.max(-1.5, camera.tilt + down));
    redraw();
  };
  Object.assign(canvas, { tabIndex: 0, role: "img" });
  canvas.ariaLabel = "The colour cube. Drag or use the arrow keys to turn it; plus and minus zoom.";
  canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
  canvas.onpointermove = (event) => {
    if (canvas.hasPointerCapture(event.pointerId)) turn(-event.movementX / 120, event.movementY / 120);
  };
  canvas.onkeydown = (event) => {
    const zoom = { "+": 1.15, "=": 1.15, "-": 1 / 1.15 }[event.key];
    if (zoom) camera.zoom = Math.min(3, Math.max(0.7, camera.zoom * zoom));
    else if (!ARROWS[event.key]) return;
    const [across, down] = ARROWS[event.key] ?? [0, 0];
    turn(-across / 8, down / 8);
    event.preventDefault();
  };
}
