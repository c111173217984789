const [TILE, GAP, LINE] = [360, 12, 32];

async function strip({ name, tiles }) {
  const load = async ({ title, source }) => {
    const image = Object.assign(new Image(), { src: source });
    await image.decode();
    const scale = TILE / Math.max(image.width, image.height);
    return { title, image, width: Math.ceil(image.width * scale), height: Math.ceil(image.height * scale) };
  };
  const cells = await Promise.all(tiles.map(load));
  return { name, cells, height: cells[0].height + 2 * LINE + GAP };
}

// Draws the labelled grid and saves it.
export default async function ({ parentElement: root, data }) {
  if (!data.rows || root.saved === data.request) return;
  root.saved = data.request;
  const strips = await Promise.all(data.rows.map(strip));
  const canvas = document.createElement("canvas");
  canvas.width = strips[0].cells.length * (TILE + GAP) + GAP;
  canvas.height = strips.reduce((sum, { height }) => sum + height, 0);
  const pen = Object.assign(canvas.getContext("2d"), { fillStyle: "white", imageSmoothingEnabled: false });
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.fillStyle = "black";
  const family = getComputedStyle(root.host).getPropertyValue("--st-font");
  for (const { name, cells, height } of strips) {
    pen.font = `600 24px ${family}`;
    pen.fillText(name, GAP, LINE - 4, canvas.width - 2 * GAP);
    pen.font = `22px ${family}`;
    cells.forEach((cell, column) => {
      const left = GAP + column * (TILE + GAP);
      pen.fillText(cell.title, left, 2 * LINE - 8, TILE);
      pen.drawImage(cell.image, left, 2 * LINE, cell.width, cell.height);
    });
    pen.translate(0, height);
  }
  canvas.toBlob((file) => {
    const href = URL.createObjectURL(file);
    Object.assign(document.createElement("a"), { href, download: data.name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}
