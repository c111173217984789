"""Pictures drawn for the tests and benchmarks, with known answers."""

import io

import numpy as np
from PIL import Image, ImageDraw

RED, GREEN, BLUE = (205, 55, 45), (55, 165, 85), (45, 75, 185)


def encoded(image, format="PNG", **options):
    buffer = io.BytesIO()
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    image.save(buffer, format, **options)
    return buffer.getvalue()


def flag():
    """80 x 48: red top left (20%), green below it (20%), blue on the right (60%)."""
    pixels = np.full((48, 80, 3), BLUE, np.uint8)
    pixels[:24, :32], pixels[24:, :32] = RED, GREEN
    return pixels


def noisy(pixels, generator, spread):
    return np.clip(np.rint(pixels + generator.normal(0, spread, pixels.shape)), 0, 255).astype(
        np.uint8
    )


def blobs(seed, side=24, count=4, spread=14):
    """Pixels scattered about a few colours, some much commoner than others."""
    generator = np.random.default_rng(seed)
    which = generator.choice(count, (side, side), p=generator.dirichlet(np.full(count, 4)))
    return noisy(generator.uniform(30, 225, (count, 3))[which], generator, spread)


def patches(seed, count, rare=False, side=None):
    """A JPEG of `count` well-separated colours with noise; if `rare`, one covers only 2%.

    They are broad bands, or squares of the given side.
    """
    generator = np.random.default_rng(seed)
    colors = []
    while len(colors) < count:
        color = generator.uniform(10, 245, 3)
        if all(np.linalg.norm(color - other) > 80 for other in colors):
            colors.append(color)
    common = count - rare
    edges = np.cumsum(generator.dirichlet(np.full(common, 8)))[:-1] * 300
    labels = np.tile(np.searchsorted(edges, np.arange(300)), (200, 1))
    if side:
        squares = generator.integers(common, size=(200 // side + 1, 300 // side + 1))
        labels = squares.repeat(side, axis=0).repeat(side, axis=1)[:200, :300]
    if rare:
        labels[83:113, 131:171] = common
    pixels = noisy(np.array(colors)[labels], generator, generator.uniform(2, 12))
    return encoded(pixels, "JPEG", quality=int(generator.integers(60, 95)))


def leaf(seed, spots, size=(900, 675)):
    """A JPEG of a shaded leaf on white paper, and the true diseased share of the leaf."""
    generator = np.random.default_rng(seed)
    width, height = size
    y, x = np.mgrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    turn = generator.uniform(-0.5, 0.5)
    along, across = x * np.cos(turn) + y * np.sin(turn), y * np.cos(turn) - x * np.sin(turn)
    is_leaf = np.abs(across) < generator.uniform(0.4, 0.6) * (1 - (along / 0.85) ** 2)
    marks = Image.new("1", size)
    for _ in range(spots):
        center = generator.uniform(0.25, 0.75, 2) * size
        ImageDraw.Draw(marks).circle(tuple(center), generator.uniform(0.012, 0.045) * width, fill=1)
    is_diseased = np.asarray(marks) & is_leaf
    colors = np.array([(246, 245, 240), (70, 135, 55), (140, 90, 40)]) + generator.normal(
        0, 3, (3, 3)
    )
    light = 0.86 + 0.13 * np.sin(x * generator.uniform(1, 2) + y + generator.uniform(0, 6))
    pixels = noisy(colors[is_leaf.astype(int) + is_diseased] * light[..., None], generator, 5)
    return encoded(pixels, "JPEG", quality=85), is_diseased.sum() / is_leaf.sum()


FLAT = [(40, 110, 230), (225, 60, 45), (45, 160, 85), (245, 180, 10), (255, 255, 255)]


def rings(width=400):
    image = Image.new("RGB", (1600, 600), FLAT[4])
    for place, ink in enumerate(FLAT[:4]):
        box = 60 + 380 * place, 130, 400 + 380 * place, 470
        ImageDraw.Draw(image).ellipse(box, outline=ink, width=36)
    return np.asarray(image.resize((width, width * 3 // 8), Image.Resampling.LANCZOS))


def stripes_and_checks(seed):
    """Two textures of the same two colours in equal parts, and which one each pixel is in."""
    generator, (y, x) = np.random.default_rng(seed), np.mgrid[:280, :420]
    is_right = (x > 210) != bool(seed % 2)
    is_dark = np.where(is_right, (x // 6 + y // 6) % 2, (x + seed) // 6 % 2)
    colors = np.array([(200, 190, 170), (70, 60, 50)])[is_dark]
    return noisy(colors, generator, 3), is_right.astype(np.int8)


def spotted_leaves(extra=0, card=False):
    """400 x 200: a clean leaf with a hole of radius 10, and one with 2 + `extra` spots of radius 6.

    The first spot is at (0.75, 0.3). The blue card is 30 x 30, at (0.5, 0.85).
    """
    y, x = np.ogrid[:200, :400]
    pixels = np.full((200, 400, 3), 240, np.uint8)
    for middle in 100, 300:
        pixels[np.hypot(x - middle, y - 100) < 70] = GREEN
    pixels[np.hypot(x - 100, y - 70) < 10] = 240
    for number in range(2 + extra):
        pixels[np.hypot(x - 300, y - 60 - 18 * number) < 6] = RED
    if card:
        pixels[155:185, 185:215] = BLUE
    return pixels
