"""The picture encoder: Hiera, a transformer whose grid halves at each of four stages."""

from itertools import product
from typing import NamedTuple

import numpy as np

from kseg.features.layers import (
    Block,
    Linear,
    Tensors,
    apply_globally,
    attention,
    normalised_input,
    resized_grid,
    standardised,
)
from kseg.support.arrays import Array, checkpoint, map_spans
from kseg.support.memory import room_for_a_network

CELL, FINE_CELL = 16, 4  # pixels in a cell of the coarse grid, and of the fine one and the masks
STRIDE = 32  # pixels in a cell of the last stage. A picture's sides must be multiples of it.
# Each stage's heads, and for each of its blocks the side of its windows; 0 attends to all.
_STAGES = (1, (8,)), (2, (8, 4)), (4, (4, 14, 0, 14, 0, 14, 0)), (8, (14, 7))
_PATCH, _PATCH_STRIDE = 7, 4
_TOKENS_AT_ONCE = 512


class Embedding(NamedTuple):
    """What the decoder needs of a picture. Each is rows x columns x channels."""

    coarse: Array  # a cell for each 16 pixels, with 256 channels
    middle: Array  # for each 8, with 64
    fine: Array  # for each 4, with 32


class _Step(NamedTuple):
    block: Block
    window: int
    padding: Array  # the query, key and value of a cell beyond the picture's edge
    shortcut: Linear | None  # for a stage's first block, which halves the grid and widens it


class Encoder(NamedTuple):
    """Its weights. Calling it on H x W x 3 sRGB pixels gives their `Embedding`."""

    embed: Linear
    positions: Array  # 7 x 7 x 96, stretched over the picture
    window_positions: Array  # 8 x 8 x 96, repeated over it
    stages: list[list[_Step]]
    necks: list[Linear]  # from each stage's output

    @classmethod
    def of(cls, stored: Tensors) -> "Encoder":
        """From the network's tensors."""
        backbone, numbers = "vision_encoder.backbone", iter(range(12))
        stages = [
            [_step(stored, f"{backbone}.blocks.{next(numbers)}", heads, side) for side in windows]
            for heads, windows in _STAGES
        ]
        necks = [stored.linear(f"vision_encoder.neck.convs.{3 - stage}") for stage in range(4)]
        for stage in 0, 1:
            necks[stage] = necks[stage].then(stored.linear(f"mask_decoder.conv_s{stage}"))
        necks[2] = necks[2]._replace(bias=necks[2].bias + stored["no_memory_embedding"].ravel())
        positions = (
            stored[f"{backbone}.{name}"][0].transpose(1, 2, 0)
            for name in ("pos_embed", "pos_embed_window")
        )
        embed = stored.linear(f"{backbone}.patch_embed.projection")
        return cls(embed, next(positions), next(positions), stages, necks)

    def _patches(self, pixels: Array) -> Array:
        padded = np.pad(normalised_input(pixels), [(_PATCH // 2,) * 2] * 2 + [(0, 0)])
        patches = np.lib.stride_tricks.sliding_window_view(padded, (_PATCH, _PATCH), axis=(0, 1))
        patches = patches[::_PATCH_STRIDE, ::_PATCH_STRIDE]
        (rows, columns), side = patches.shape[:2], len(self.window_positions)
        grid = resized_grid(self.positions, rows, columns)
        repeated = np.tile(self.window_positions, (1, columns // side, 1))

        def add(band: slice) -> None:
            embedded = self.embed(patches[band].reshape(side * columns, -1))
            grid[band] += embedded.reshape(repeated.shape) + repeated

        map_spans(add, rows, side, are_long=True)
        return grid

    def __call__(self, pixels: Array) -> Embedding:
        with room_for_a_network():
            return self._embedding(pixels)

    def _embedding(self, pixels: Array) -> Embedding:
        grid, outputs = self._patches(pixels), []
        for steps, neck in zip(self.stages, self.necks, strict=True):
            for step in steps:
                checkpoint.get()()
                if step.window:
                    grid = _in_windows(step, grid)
                else:
                    apply_globally(step.block, grid.reshape(-1, grid.shape[2]))
            outputs.append(neck(grid.reshape(-1, grid.shape[2])).reshape(*grid.shape[:2], -1))
        fine, middle, coarse, coarsest = outputs
        return Embedding(coarse + coarsest.repeat(2, axis=0).repeat(2, axis=1), middle, fine)


def _step(stored: Tensors, at: str, heads: int, window: int) -> _Step:
    norm, qkv = stored.norm(f"{at}.layer_norm1"), stored.linear(f"{at}.attn.qkv")
    width = len(qkv.bias) // 3
    qkv = qkv.scaled(np.array([(width / heads) ** -0.5, 1, 1], "f4").repeat(width))
    block = Block(
        heads,
        norm.then(qkv),
        stored.linear(f"{at}.attn.proj"),
        stored.norm(f"{at}.layer_norm2").then(stored.linear(f"{at}.mlp.proj_in")),
        stored.linear(f"{at}.mlp.proj_out"),
    )
    shortcut = norm.then(stored.linear(f"{at}.proj")) if f"{at}.proj.bias" in stored else None
    return _Step(block, window, qkv.bias, shortcut)


def _halved(grid: Array) -> Array:
    """The maximum of each 2 x 2 cells."""
    rows = np.maximum(grid[::2], grid[1::2])
    return np.maximum(rows[:, ::2], rows[:, 1::2])


def _by_window(strip: Array, count: int, heads: int) -> Array:
    """A row of `count` windows, as windows x heads x cells x channels."""
    split = strip.reshape(len(strip), count, -1, heads, strip.shape[2] // heads)
    return split.transpose(1, 3, 0, 2, 4).reshape(count, heads, -1, split.shape[4])


def _on_strip(step: _Step, strip: Array) -> Array:
    """The block on a row of windows, which the picture's edge may cut short."""
    (rows, columns, _), window, heads = strip.shape, step.window, step.block.heads
    count, plain = -(-columns // window), standardised(strip.reshape(rows * columns, -1))
    projected = step.block.qkv(plain).reshape(rows, columns, -1)
    if (rows, columns) != (window, count * window):
        whole = np.tile(step.padding, (window, count * window, 1))
        whole[:rows, :columns] = projected
        projected = whole
    queries, keys, values = np.split(projected, 3, axis=2)
    if step.shortcut:
        queries, strip = _halved(queries), _halved(step.shortcut(plain).reshape(rows, columns, -1))
    attended = attention(*(_by_window(part, count, heads) for part in (queries, keys, values)))
    side, (rows, columns, width) = len(queries), strip.shape
    attended = attended.reshape(count, heads, side, side, -1).transpose(2, 0, 3, 1, 4)
    attended = attended.reshape(side, -1, width)[:rows, :columns]
    tokens = strip.reshape(-1, width).copy()
    step.block.finish(tokens, attended.reshape(-1, width))
    return tokens.reshape(strip.shape)


def _in_windows(step: _Step, grid: Array) -> Array:
    """No window sees another, so each strip goes through the whole block while it is in cache."""
    (rows, columns, _), window, shrink = grid.shape, step.window, 2 if step.shortcut else 1
    length = window * max(1, _TOKENS_AT_ONCE // window**2)
    corners = list(product(range(0, rows, window), range(0, columns, length)))
    width = len(step.block.mlp_out.bias)
    result = np.empty((rows // shrink, columns // shrink, width), np.float32)

    def work(span: slice) -> None:
        top, left = corners[span.start]
        strip = _on_strip(step, grid[top : top + window, left : left + length])
        result[top // shrink :, left // shrink :][: len(strip), : strip.shape[1]] = strip

    map_spans(work, len(corners), 1, are_long=True)
    return result
