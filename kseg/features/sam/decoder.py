"""The mask decoder: from a picture's embedding and a prompt to four masks."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from kseg.features.layers import Linear, Norm, Tensors, attention, gelu
from kseg.features.sam.encoder import Embedding
from kseg.support.arrays import Array

_TRAINED_SIDE, _CELL = 1024, 16  # pixels. Places are encoded against the side that it learned on.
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

    logits: Array  # 4 x rows x columns, with a cell for each 4 pixels; positive inside
    scores: Array  # the IoU that the network expects of each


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
        attended = attention(*(x.reshape(len(x), _HEADS, -1).swapaxes(0, 1) for x in parts))
        return self.out(attended.swapaxes(0, 1).reshape(len(asking), -1))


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
    """The cells at twice the resolution, added to the finer grid, as n x channels."""
    rows, columns, width = finer.shape
    four = layer(cells).reshape(rows // 2, columns // 2, 2, 2, width).swapaxes(1, 2)
    return (four + finer.reshape(four.shape)).reshape(-1, width)


def _in_fours(grid: Array) -> Array:
    """Each 2 x 2 cells of a grid as one row, for a convolution of that size and stride."""
    rows, columns, width = grid.shape
    fours = grid.reshape(rows // 2, 2, columns // 2, 2, width).transpose(0, 2, 4, 1, 3)
    return fours.reshape(-1, 4 * width)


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
        """n x 2 places in pixels as n x 256 Fourier features."""
        angles = (2 * np.pi * (2 * places / _TRAINED_SIDE - 1)).astype("f4") @ self._frequencies
        return np.hstack([np.sin(angles), np.cos(angles)])

    def _embedded_mask(self, logits: Array) -> Array:
        grid = logits[..., None]
        for layer, norm in zip(self._mask_layers[:2], self._mask_norms, strict=True):
            grid = gelu(norm(layer(_in_fours(grid)))).reshape(
                len(grid) // 2, grid.shape[1] // 2, -1
            )
        return self._mask_layers[2](grid.reshape(-1, grid.shape[2]))

    def __call__(
        self, embedding: Embedding, places: Array, marks: Sequence[Mark], earlier: Array | None
    ) -> Masks:
        """`places` are n x 2, as x and y in pixels. `earlier` is a mask's logits, to improve."""
        said = self._encoded(places) + self._marks[list(marks)]
        tokens = prompt = np.vstack([self._outputs, said, self._end])
        rows, columns, _ = embedding.coarse.shape
        y, x = _CELL * (np.indices((rows, columns)).reshape(2, -1) + 0.5)
        positions = self._encoded(np.column_stack([x, y]))
        hint = self._no_mask if earlier is None else self._embedded_mask(earlier)
        cells = embedding.coarse.reshape(-1, _WIDTH) + hint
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

        cells = gelu(self._doubling_norm(_doubled(self._doublings[0], cells, embedding.middle)))
        cells = gelu(_doubled(self._doublings[1], cells, embedding.fine))
        readers = np.array([head(tokens[2 + n]) for n, head in enumerate(self._mask_heads)])
        logits = (readers @ cells.T).reshape(_MASKS, *embedding.fine.shape[:2])
        return Masks(logits, 1 / (1 + np.exp(-self._score_head(tokens[1]))))
