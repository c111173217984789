"""The layers that kseg's transformers share, run forwards in NumPy on float32."""

from typing import NamedTuple

import numpy as np

from kseg.features import weights
from kseg.support.arrays import Array, map_spans

# ImageNet's mean and standard deviation in levels, by which a network's input is normalised.
_MEAN, _SPREAD = np.array([[123.675, 116.28, 103.53], [58.395, 57.12, 57.375]], np.float32)
_TOKENS_AT_ONCE = 200  # few enough that their attention scores stay in cache


class Linear(NamedTuple):
    """A dense layer, on the last axis."""

    matrix: Array  # inputs x outputs
    bias: Array

    def __call__(self, x: Array) -> Array:
        # One large product is far quicker than a stack of small ones.
        y = (x.reshape(-1, x.shape[-1]) if x.ndim > 2 else x) @ self.matrix
        y += self.bias
        return y.reshape(*x.shape[:-1], -1)

    def scaled(self, factor: Array | float) -> "Linear":
        """With its outputs multiplied."""
        return Linear(self.matrix * factor, self.bias * factor)

    def then(self, second: "Linear") -> "Linear":
        """The two as one layer."""
        return Linear(self.matrix @ second.matrix, second(self.bias))


class Norm(NamedTuple):
    """Layer normalisation."""

    gain: Array
    bias: Array

    def __call__(self, x: Array) -> Array:
        return standardised(x) * self.gain + self.bias

    def then(self, step: Linear) -> Linear:
        """The gain and bias folded into the next layer, which then takes `standardised` input."""
        return Linear(self.gain[:, None] * step.matrix, step(self.bias))


class Tensors(dict[str, Array]):
    """A network's stored tensors. Each is handed over once, so that none is held twice."""

    @classmethod
    def of(cls, network: weights.Weights) -> "Tensors":
        """Read from the checked file, which is fetched if it is missing."""
        from safetensors.numpy import load_file

        return cls(load_file(weights.located(network)))

    def linear(self, name: str) -> Linear:
        """A dense layer, or a convolution as one over flattened channels x rows x columns."""
        matrix = self.pop(f"{name}.weight")
        return Linear(matrix.reshape(len(matrix), -1).T, self.pop(f"{name}.bias"))

    def norm(self, name: str) -> Norm:
        """A layer normalisation."""
        return Norm(self.pop(f"{name}.weight"), self.pop(f"{name}.bias"))


class Block(NamedTuple):
    """A transformer block. The norms' gains and the queries' scale are folded into the matrices."""

    heads: int
    qkv: Linear
    attention_out: Linear
    mlp_in: Linear
    mlp_out: Linear

    def finish(self, tokens: Array, attended: Array) -> None:
        """Add the attention's output, and then the MLP's, to n x width tokens in place."""
        tokens += self.attention_out(attended)
        tokens += self.mlp_out(gelu(self.mlp_in(standardised(tokens))))


def normalised_input(pixels: Array) -> Array:
    """H x W x 3 sRGB levels as a network takes them."""
    return (pixels - _MEAN) / _SPREAD


def standardised(x: Array) -> Array:
    """With a mean of 0 and a variance of 1 along the last axis."""
    x = x - x.mean(axis=-1, keepdims=True)
    x /= np.sqrt(np.einsum("...c,...c->...", x, x) / x.shape[-1] + 1e-6)[..., None]
    return x


def gelu(x: Array) -> Array:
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


def attention(queries: Array, keys: Array, values: Array) -> Array:
    """Softmax attention over the last two axes, tokens x width. The queries are scaled already."""
    scores = queries @ keys.swapaxes(-1, -2)
    scores -= scores.max(axis=-1, keepdims=True)
    # Below this, exp turns to slow subnormal numbers.
    np.exp(np.maximum(scores, -50, out=scores), out=scores)
    return scores @ values / scores.sum(axis=-1, keepdims=True)


def apply_globally(block: Block, tokens: Array) -> None:
    """The block on n x width tokens in place, with each attending to all."""
    count = len(tokens)
    size = -(-count // (2 * -(-count // (2 * _TOKENS_AT_ONCE))))  # an even number of equal spans
    projected = np.empty((3, block.heads, count, tokens.shape[1] // block.heads), np.float32)
    queries, keys, values = projected

    def project(part: slice) -> None:
        joined = block.qkv(standardised(tokens[part]))
        projected[:, :, part] = joined.reshape(len(joined), 3, block.heads, -1).transpose(
            1, 2, 0, 3
        )

    def update(part: slice) -> None:
        block.finish(tokens[part], np.hstack(list(map(attention, queries[:, part], keys, values))))

    map_spans(project, count, size, are_long=True)
    map_spans(update, count, size, are_long=True)


def _cubic(new: int, old: int) -> Array:
    """New x old: resampling by Keys's kernel with a = -0.75, as the networks were trained."""
    taps = np.arange(-2, old + 2)
    gap = np.abs(((np.arange(new) + 0.5) * old / new - 0.5)[:, None] - taps)
    near, far = (1.25 * gap - 2.25) * gap**2 + 1, -0.75 * (gap - 1) * (gap - 2) ** 2
    kernel = np.select([gap <= 1, gap < 2], [near, far])
    return (kernel @ np.eye(old)[taps.clip(0, old - 1)]).astype(np.float32)


def resized_grid(grid: Array, rows: int, columns: int) -> Array:
    """A square grid of position embeddings, stretched to rows x columns x width."""
    across = _cubic(columns, len(grid)) @ grid
    return (_cubic(rows, len(grid)) @ across.reshape(len(grid), -1)).reshape(rows, columns, -1)
