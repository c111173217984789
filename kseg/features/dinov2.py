"""DINOv2-small (Oquab and others, 2023), a vision transformer, run forwards in NumPy."""

import threading
from functools import cache
from typing import NamedTuple

import numpy as np

from kseg.features import weights
from kseg.support.arrays import Array, checkpoint, map_spans, without_blas_threads

PATCH, WIDTH = 14, 384
KEPT_LAYERS = (4, 8, 12)
_HEADS, _HEAD_WIDTH = 6, 64
# ImageNet's mean and standard deviation in levels, by which the network's input is normalised.
_MEAN, _SPREAD = np.array([[123.675, 116.28, 103.53], [58.395, 57.12, 57.375]], np.float32)
_TOKENS_AT_ONCE = 200  # few enough that their attention scores stay in cache
_loading = threading.Lock()


class _Linear(NamedTuple):
    matrix: Array  # inputs x outputs
    bias: Array

    def __call__(self, x: Array) -> Array:
        y = x @ self.matrix
        y += self.bias
        return y


class _Layer(NamedTuple):
    """A transformer block. The norms' gains and the layer scales are folded into the matrices."""

    qkv: _Linear
    attention_out: _Linear
    mlp_in: _Linear
    mlp_out: _Linear


class _Network(NamedTuple):
    embed: _Linear
    class_token: Array  # with its position added
    positions: Array  # 37 x 37 x WIDTH
    layers: list[_Layer]
    gain: Array
    bias: Array


@cache
def _network() -> _Network:
    from safetensors.numpy import load_file

    stored = load_file(weights.located())

    def linear(name: str) -> _Linear:
        matrix = stored.pop(f"{name}.weight")
        return _Linear(matrix.reshape(len(matrix), -1).T, stored.pop(f"{name}.bias"))

    def after(norm: str, step: _Linear) -> _Linear:
        gain, bias = stored[f"{norm}.weight"], stored[f"{norm}.bias"]
        return _Linear(gain[:, None] * step.matrix, step(bias))

    def scaled(step: _Linear, factor: Array | float) -> _Linear:
        return _Linear(step.matrix * factor, step.bias * factor)

    def layer(at: str) -> _Layer:
        query, key, value = (
            linear(f"{at}.attention.attention.{name}") for name in ("query", "key", "value")
        )
        qkv = _Linear(
            *map(np.hstack, zip(scaled(query, _HEAD_WIDTH**-0.5), key, value, strict=True))
        )
        return _Layer(
            after(f"{at}.norm1", qkv),
            scaled(linear(f"{at}.attention.output.dense"), stored[f"{at}.layer_scale1.lambda1"]),
            after(f"{at}.norm2", linear(f"{at}.mlp.fc1")),
            scaled(linear(f"{at}.mlp.fc2"), stored[f"{at}.layer_scale2.lambda1"]),
        )

    positions = stored["embeddings.position_embeddings"][0]
    return _Network(
        linear("embeddings.patch_embeddings.projection"),
        stored["embeddings.cls_token"][0] + positions[:1],
        positions[1:].reshape(37, 37, WIDTH),
        [layer(f"encoder.layer.{index}") for index in range(12)],
        stored["layernorm.weight"],
        stored["layernorm.bias"],
    )


def _cubic(new: int, old: int) -> Array:
    """New x old: resampling by Keys's kernel with a = -0.75, as the network was trained."""
    taps = np.arange(-2, old + 2)
    gap = np.abs(((np.arange(new) + 0.5) * old / new - 0.5)[:, None] - taps)
    near, far = (1.25 * gap - 2.25) * gap**2 + 1, -0.75 * (gap - 1) * (gap - 2) ** 2
    kernel = np.select([gap <= 1, gap < 2], [near, far])
    return (kernel @ np.eye(old)[taps.clip(0, old - 1)]).astype(np.float32)


def _standardised(x: Array) -> Array:
    x = x - x.mean(axis=1, keepdims=True)
    x /= np.sqrt(np.einsum("nc,nc->n", x, x) / WIDTH + 1e-6)[:, None]
    return x


def _gelu(x: Array) -> Array:
    """The tanh form, within 0.0005 of the exact one."""
    gate = x * x
    gate *= 0.044715 * 0.7978846
    gate += 0.7978846
    gate *= x
    np.tanh(gate, out=gate)
    gate += 1
    gate *= x
    gate *= 0.5
    return gate


def _apply_layer(tokens: Array, layer: _Layer) -> None:
    """Self-attention and then the MLP, each added to the n x WIDTH tokens in place."""
    count = len(tokens)
    size = -(-count // (2 * -(-count // (2 * _TOKENS_AT_ONCE))))  # an even number of equal spans
    projected = np.empty((3, _HEADS, count, _HEAD_WIDTH), np.float32)
    queries, keys, values = projected

    def project(part: slice) -> None:
        joined = layer.qkv(_standardised(tokens[part]))
        projected[:, :, part] = joined.reshape(-1, 3, _HEADS, _HEAD_WIDTH).transpose(1, 2, 0, 3)

    def update(part: slice) -> None:
        attended = []
        for query, key, value in zip(queries[:, part], keys, values, strict=True):
            scores = query @ key.T
            scores -= scores.max(axis=1, keepdims=True)
            # Below this, exp turns to slow subnormal numbers.
            np.exp(np.maximum(scores, -50, out=scores), out=scores)
            attended.append(scores @ value / scores.sum(axis=1, keepdims=True))
        rows = tokens[part]
        rows += layer.attention_out(np.hstack(attended))
        rows += layer.mlp_out(_gelu(layer.mlp_in(_standardised(rows))))

    map_spans(project, count, size, are_long=True)
    map_spans(update, count, size, are_long=True)


def forward(pixels: Array) -> Array:
    """Kept layers x rows x columns x WIDTH, for sRGB pixels whose sides are whole patches."""
    with _loading:
        network = _network()
    rows, columns = len(pixels) // PATCH, pixels.shape[1] // PATCH
    patches = ((pixels - _MEAN) / _SPREAD).reshape(rows, PATCH, columns, PATCH, 3)
    with without_blas_threads():
        across = _cubic(columns, 37) @ network.positions
        positions = (_cubic(rows, 37) @ across.reshape(37, -1)).reshape(-1, WIDTH)
        embedded = network.embed(patches.transpose(0, 2, 4, 1, 3).reshape(rows * columns, -1))
        tokens, kept = np.vstack([network.class_token, embedded + positions]), []
        for number, layer in enumerate(network.layers, start=1):
            checkpoint.get()()
            _apply_layer(tokens, layer)
            if number in KEPT_LAYERS:
                kept.append(_standardised(tokens[1:]) * network.gain + network.bias)
    return np.reshape(kept, (len(kept), rows, columns, WIDTH))
