"""Drawn trays of seeds, whose number is known."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

ANGLES = np.linspace(0, 2 * np.pi, 60, endpoint=False)
X, Y = np.cos(ANGLES), np.sin(ANGLES)
OUTLINES = {  # x + iy, each with about the area of the unit circle
    "round": 1.05 * X + 0.95j * Y,
    "oval": 1.35 * X + 0.75j * Y,
    "long": 1.85 * X + 0.54j * Y,
    "pointed": 1.4 * X + 0.72j * Y * (1 - 0.4 * X),
    "kidney": 1.4 * X + 1j * (0.7 * Y + 0.4 * X**2 - 0.2),
}


def _stamp(outline):
    reach = int(np.abs(outline).max()) + 2
    image = Image.new("1", (2 * reach + 1,) * 2)
    ImageDraw.Draw(image).polygon([(z.real + reach, z.imag + reach) for z in outline], 1)
    return np.array(np.nonzero(np.asarray(image))) - reach


def tray(count, kind="oval", size=(1600, 1200), seed=0, touching=1 / 3):
    """JPEG bytes. Some seeds are pushed against others, and the light falls off to one side."""
    random, (width, height) = np.random.default_rng(seed), size
    radius = min(height / 28, (0.16 * width * height / count / np.pi) ** 0.5)
    taken, places, margin = np.zeros((height, width), bool), [], 3 * radius
    paper, color = [
        ((232, 230, 224), (150, 100, 50)),
        ((90, 170, 220), (215, 170, 90)),
        ((35, 35, 40), (225, 210, 170)),
    ][seed % 3]
    image = Image.new("RGB", (2 * width, 2 * height), paper)
    pen = ImageDraw.Draw(image)

    def overlap(stamp, at):
        if not (margin < at.real < width - margin and margin < at.imag < height - margin):
            return 1
        return taken[stamp[0] + int(at.imag), stamp[1] + int(at.real)].mean()

    while len(places) < count:
        name = random.choice(list(OUTLINES)) if kind == "mixed" else kind
        outline = OUTLINES[name] * radius * random.uniform(0.85, 1.15) * 1j ** random.uniform(0, 4)
        if len(places) < count * (1 - 0.6 * touching):
            at = complex(random.uniform(0, width), random.uniform(0, height))
            if overlap(stamp := _stamp(outline * 1.25), at):
                continue
            stamp = _stamp(outline)
        else:
            stamp, step = _stamp(outline), 1j ** random.uniform(0, 4)
            at = places[random.integers(len(places))] + 4.4 * radius * step
            if overlap(stamp, at):
                continue
            while not overlap(stamp, at):
                at -= step
            if overlap(stamp, at := at - step * 0.04 * radius) > 0.1:
                continue
        at = complex(int(at.real), int(at.imag))
        taken[stamp[0] + int(at.imag), stamp[1] + int(at.real)] = True
        places.append(at)
        own = np.array(color) * random.uniform(0.88, 1.1)
        for part, light in (1, 0.85), (0.85, 0.93), (0.6, 1):
            points = [(2 * z.real, 2 * z.imag) for z in at + part * outline]
            pen.polygon(points, tuple((own * light).astype(int).tolist()))
    pixels = np.asarray(image.reduce(2).filter(ImageFilter.GaussianBlur(0.6)), np.float32)
    pixels *= np.linspace(1, 0.75, width, dtype=np.float32)[:, None]
    pixels += 3 * random.standard_normal((height, width, 1), np.float32)
    file = io.BytesIO()
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=85)
    return file.getvalue()
