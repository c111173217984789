// Label maps, painted in the browser, so that lighting up and recolouring need no server.
const fromRoot = (path) => location.pathname.replace(/\/(segment)?$/, "") + path;

// Its values are 0 where a pixel is left out, and otherwise the label plus one.
async function fetchMap({ url, width, height }) {
  const { body } = await fetch(fromRoot(url));
  const bytes = await new Response(body.pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
  const values = bytes.byteLength === width * height ? new Uint8Array(bytes) : new Uint32Array(bytes);
  return { url, width, height, values };
}

function labelAt({ width, height, values }, [x, y]) {
  const isInside = x >= 0 && x < 1 && y >= 0 && y < 1;
  const value = isInside ? values[Math.floor(y * height) * width + Math.floor(x * width)] : 0;
  return value ? value - 1 : null;
}

function packed(hex, opacity = 255) {
  const levels = hex.match(/\w\w/g).map((pair) => parseInt(pair, 16));
  return new Uint32Array(new Uint8Array([...levels.slice(0, 3), opacity]).buffer)[0];
}

// `colors` has a packed colour for each value; any beyond it are clear.
function paint(canvas, { width, height, values }, colors, finish = () => {}) {
  const image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  const table = Uint32Array.from(colors);
  for (let at = 0; at < values.length; at++) pixels[at] = values[at] < table.length ? table[values[at]] : 0;
  finish(pixels);
  Object.assign(canvas, { width, height }).getContext("2d").putImageData(image, 0, 0);
}

// A bright line with a dark one beside it shows on any colour.
function outline(pixels, { width, height, values }, color) {
  const [bright, dark] = [packed(color), packed("#000000", 210)];
  for (let y = 1; y < height - 2; y++) {
    for (let at = y * width + 1; at < (y + 1) * width - 2; at++) {
      const step = values[at] !== values[at + 1] ? 1 : values[at] !== values[at + width] ? width : 0;
      if (!step) continue;
      pixels[at] = pixels[at + step] = bright;
      if (pixels[at + 2 * step] !== bright) pixels[at + 2 * step] = dark;
    }
  }
}

// For each label, the place that lies deepest inside it, as fractions.
function hearts({ width, height, values }) {
  const step = Math.ceil(Math.max(width, height) / 120);
  const [across, down] = [Math.floor(width / step), Math.floor(height / step)];
  const valueOf = (cell) => values[(Math.floor(cell / across) * width + (cell % across)) * step];
  const depths = new Uint16Array(across * down);
  const deepest = new Map();
  const depthBeside = (cell, way) => {
    const isEdge = cell % across === (way > 0 ? across - 1 : 0);
    const beside = (other) => (!isEdge && valueOf(other) === valueOf(cell) && depths[other]) || 0;
    return 1 + Math.min(beside(cell + way), beside(cell + way * across));
  };
  depths.forEach((_, cell) => (depths[cell] = depthBeside(cell, -1)));
  for (let cell = depths.length - 1; cell >= 0; cell--) {
    depths[cell] = Math.min(depths[cell], depthBeside(cell, 1));
    const label = valueOf(cell) - 1;
    if (label >= 0 && depths[cell] > (depths[deepest.get(label)] ?? 1)) deepest.set(label, cell);
  }
  return [...deepest].map(([label, cell]) => [label, [(cell % across) / across, cell / across / down]]);
}
