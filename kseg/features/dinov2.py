"""DINOv2-small (Oquab and others, 2023), a vision transformer, run forwards in NumPy."""

import threading
from functools import cache
from typing import NamedTuple

import numpy as np

from kseg.features import weights
from kseg.features.layers import (
    Block,
    Linear,
    Norm,
    Tensors,
    apply_globally,
    normalised_input,
    resized_grid,
)
from kseg.support.arrays import Array, checkpoint, without_blas_threads
from kseg.support.memory import room_for_a_network

PATCH, WIDTH = 14, 384
KEPT_LAYERS = (4, 8, 12)
_HEADS, _HEAD_WIDTH = 6, 64
_loading = threading.Lock()


class _Network(NamedTuple):
    embed: Linear
    class_token: Array  # with its position added
    positions: Array  # 37 x 37 x WIDTH
    blocks: list[Block]
    norm: Norm


@cache
def _network() -> _Network:
    stored = Tensors.of(weights.DINOV2)

    def block(at: str) -> Block:
        query, key, value = (
            stored.linear(f"{at}.attention.attention.{name}") for name in ("query", "key", "value")
        )
        qkv = Linear(*map(np.hstack, zip(query.scaled(_HEAD_WIDTH**-0.5), key, value, strict=True)))
        first_scale, second_scale = (stored[f"{at}.layer_scale{n}.lambda1"] for n in (1, 2))
        return Block(
            _HEADS,
            stored.norm(f"{at}.norm1").then(qkv),
            stored.linear(f"{at}.attention.output.dense").scaled(first_scale),
            stored.norm(f"{at}.norm2").then(stored.linear(f"{at}.mlp.fc1")),
            stored.linear(f"{at}.mlp.fc2").scaled(second_scale),
        )

    positions = stored["embeddings.position_embeddings"][0]
    return _Network(
        stored.linear("embeddings.patch_embeddings.projection"),
        stored["embeddings.cls_token"][0] + positions[:1],
        positions[1:].reshape(37, 37, WIDTH),
        [block(f"encoder.layer.{index}") for index in range(12)],
        stored.norm("layernorm"),
    )


@without_blas_threads()
def forward(pixels: Array) -> Array:
    """Kept layers x rows x columns x WIDTH, for sRGB pixels whose sides are whole patches."""
    with _loading:
        network = _network()
    rows, columns = len(pixels) // PATCH, pixels.shape[1] // PATCH
    patches = normalised_input(pixels).reshape(rows, PATCH, columns, PATCH, 3)
    positions = resized_grid(network.positions, rows, columns).reshape(-1, WIDTH)
    embedded = network.embed(patches.transpose(0, 2, 4, 1, 3).reshape(rows * columns, -1))
    tokens, kept = np.vstack([network.class_token, embedded + positions]), []
    with room_for_a_network():
        for number, block in enumerate(network.blocks, start=1):
            checkpoint.get()()
            apply_globally(block, tokens)
            if number in KEPT_LAYERS:
                kept.append(network.norm(tokens[1:]))
    return np.reshape(kept, (len(kept), rows, columns, WIDTH))
