"""The mask decoder: from an embedding and a prompt to four masks, for n prompts at once."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from kseg.features.layers import Linear, Norm, Tensors, attention, gelu
from kseg.features.sam.encoder import CELL, Embedding
from kseg.support.arrays import Array

_TRAINED_SIDE = 1024  # pixels. Places are encoded against it, whatever the size of the view.
_HEADS, _WIDTH = 8, 256
_MASKS = 4


class Mark(IntEnum):
    """What a point of a prompt says."""

    OFF = 0
    ON = 1
    TOP_LEFT = 2
    BOTTOM_RIGHT = 3


class Masks(NamedTuple):
    """The first is for a prompt that is clear. The others are the part, the whole and so on."""

    logits: Array  # n x 4 x rows x columns, with a cell for each 4 pixels; positive inside
    scores: Array  # n x 4: the IoU that the network expects of each


class _Attention(NamedTuple):
    query: Linear
    key: Linear
    value: Linear
    out: Linear

    @classmethod
    def of(cls, stored: Tensors, at: str) -> "_Attention":
        query, *others = (stored.linear(f"{at}.{name}_proj") for name in "qkvo")
        return cls(query.scaled((len(query.bias) / _HEADS) ** -0.5), *others)

    def __call__(self, asking: Array, keys: Array, values: Array) -> Array:
        parts = self.query(asking), self.key(keys), self.value(values)
        attended = attention(*(x.reshape(*x.shape[:2], _HEADS, -1).swapaxes(1, 2) for x in parts))
        return self.out(attended.swapaxes(1, 2).reshape(*asking.shape[:2], -1))


class _Mlp(NamedTuple):
    layers: list[Linear]

    @classmethod
    def of(cls, stored: Tensors, at: str) -> "_Mlp":
        names = (f"{at}.{name}" for name in ("proj_in", "layers.0", "proj_out"))
        return cls([stored.linear(name) for name in names if f"{name}.bias" in stored])

    def __call__(self, x: Array) -> Array:
        for layer in self.layers[:-1]:
            x = np.maximum(layer(x), 0)
        return self.layers[-1](x)


class _TwoWayBlock(NamedTuple):
    among_tokens: _Attention
    to_picture: _Attention
    mlp: _Mlp
    to_tokens: _Attention
    norms: list[Norm]

    @classmethod
    def of(cls, stored: Tensors, at: str) -> "_TwoWayBlock":
        return cls(
            _Attention.of(stored, f"{at}.self_attn"),
            _Attention.of(stored, f"{at}.cross_attn_token_to_image"),
            _Mlp.of(stored, f"{at}.mlp"),
            _Attention.of(stored, f"{at}.cross_attn_image_to_token"),
            [stored.norm(f"{at}.layer_norm{number}") for number in (1, 2, 3, 4)],
        )


def _doubling(stored: Tensors, name: str) -> Linear:
    """A transposed 2 x 2 convolution, as a layer from each cell to its four."""
    matrix = stored[f"{name}.weight"].transpose(0, 2, 3, 1)
    return Linear(matrix.reshape(len(matrix), -1), np.tile(stored[f"{name}.bias"], 4))


def _doubled(layer: Linear, cells: Array, finer: Array) -> Array:
    """The cells at twice the resolution, added to the finer grids, as n x cells x channels."""
    count, rows, columns, width = finer.shape
    four = layer(cells).reshape(-1, columns // 2, 2, 2, width).swapaxes(1, 2)
    return (four + finer.reshape(four.shape)).reshape(count, rows * columns, width)


def _in_fours(grids: Array) -> Array:
    """Each 2 x 2 cells of n grids as one, for a convolution of that size and stride."""
    count, rows, columns, width = grids.shape
    fours = grids.reshape(-1, 2, columns // 2, 2, width).transpose(0, 2, 4, 1, 3)
    return fours.reshape(count, rows // 2, columns // 2, 4 * width)


class Decoder:
    """Its weights. Calling it gives `Masks`."""

    def __init__(self, stored: Tensors) -> None:
        prompt, decoder = "prompt_encoder", "mask_decoder"
        self._frequencies = stored["shared_image_embedding.positional_embedding"]
        self._marks, self._end, self._no_mask = (
            stored[f"{prompt}.{name}_embed.weight"] for name in ("point", "not_a_point", "no_mask")
        )
        self._mask_layers = [stored.linear(f"{prompt}.mask_embed.conv{n}") for n in (1, 2, 3)]
        self._mask_norms = [stored.norm(f"{prompt}.mask_embed.layer_norm{n}") for n in (1, 2)]
        outputs = "obj_score_token", "iou_token", "mask_tokens"
        self._outputs = np.vstack([stored[f"{decoder}.{name}.weight"] for name in outputs])
        self._blocks = [
            _TwoWayBlock.of(stored, f"{decoder}.transformer.layers.{n}") for n in (0, 1)
        ]
        self._last = _Attention.of(stored, f"{decoder}.transformer.final_attn_token_to_image")
        self._last_norm = stored.norm(f"{decoder}.transformer.layer_norm_final_attn")
        self._doublings = [_doubling(stored, f"{decoder}.upscale_conv{n}") for n in (1, 2)]
        self._doubling_norm = stored.norm(f"{decoder}.upscale_layer_norm")
        self._mask_heads = [
            _Mlp.of(stored, f"{decoder}.output_hypernetworks_mlps.{n}") for n in range(_MASKS)
        ]
        self._score_head = _Mlp.of(stored, f"{decoder}.iou_prediction_head")

    def _encoded(self, places: Array) -> Array:
        """... x 2 places in pixels as ... x 256 Fourier features."""
        angles = (2 * np.pi * (2 * places / _TRAINED_SIDE - 1)).astype("f4") @ self._frequencies
        return np.concatenate([np.sin(angles), np.cos(angles)], axis=-1)

    def _embedded_masks(self, logits: Array) -> Array:
        grids = logits[..., None]
        for layer, norm in zip(self._mask_layers[:2], self._mask_norms, strict=True):
            grids = gelu(norm(layer(_in_fours(grids))))
        return self._mask_layers[2](grids).reshape(len(logits), -1, _WIDTH)

    def __call__(
        self, views: Embedding, places: Array, marks: Sequence[Mark], earlier: Array | None = None
    ) -> Masks:
        """Each of n prompts has its own view, stacked on a first axis, and the same `marks`.

        `places` are n x marks x 2, as x and y in pixels. `earlier` are n masks' logits, to improve.
        """
        count, rows, columns, _ = views.coarse.shape
        said = self._encoded(places) + self._marks[list(marks)]
        outputs, end = (np.tile(fixed, (count, 1, 1)) for fixed in (self._outputs, self._end))
        tokens = prompt = np.concatenate([outputs, said, end], axis=1)
        y, x = CELL * (np.indices((rows, columns)).reshape(2, -1) + 0.5)
        positions = self._encoded(np.column_stack([x, y]))
        hint = self._no_mask if earlier is None else self._embedded_masks(earlier)
        cells = views.coarse.reshape(count, -1, _WIDTH) + hint
        for block in self._blocks:
            if tokens is prompt:  # The first block replaces the tokens, where others add to them.
                tokens = block.among_tokens(tokens, tokens, tokens)
            else:
                tokens = tokens + block.among_tokens(tokens + prompt, tokens + prompt, tokens)
            tokens, placed = block.norms[0](tokens), cells + positions
            tokens = block.norms[1](tokens + block.to_picture(tokens + prompt, placed, cells))
            tokens = block.norms[2](tokens + block.mlp(tokens))
            cells = block.norms[3](cells + block.to_tokens(placed, tokens + prompt, tokens))
        tokens = self._last_norm(tokens + self._last(tokens + prompt, cells + positions, cells))

        cells = gelu(self._doubling_norm(_doubled(self._doublings[0], cells, views.middle)))
        cells = gelu(_doubled(self._doublings[1], cells, views.fine))
        readers = np.stack([head(tokens[:, 2 + n]) for n, head in enumerate(self._mask_heads)], 1)
        logits = (readers @ cells.swapaxes(1, 2)).reshape(count, _MASKS, *views.fine.shape[1:3])
        return Masks(logits, 1 / (1 + np.exp(-self._score_head(tokens[:, 1]))))

    def one(
        self, view: Embedding, places: Array, marks: Sequence[Mark], earlier: Array | None = None
    ) -> Masks:
        """The same for a single prompt, with no first axis on anything."""
        views = Embedding(*(grid[None] for grid in view))
        logits, scores = self(
            views, places[None], marks, None if earlier is None else earlier[None]
        )
        return Masks(logits[0], scores[0])


def stability(logits: Array) -> Array:
    """Each mask's sure area over its possible area. A mask in shreds has a low one."""
    return (logits > 1).sum(axis=(-2, -1)) / np.maximum((logits > -1).sum(axis=(-2, -1)), 1)
