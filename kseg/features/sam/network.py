"""The two halves of the network, loaded once."""

import threading
from functools import cache
from typing import NamedTuple

from kseg.features import weights
from kseg.features.layers import Tensors
from kseg.features.sam.decoder import Decoder
from kseg.features.sam.encoder import Encoder

_loading = threading.Lock()


class Network(NamedTuple):
    """A picture is encoded once, and then each prompt is quick to decode."""

    encode: Encoder
    decode: Decoder


@cache
def _loaded() -> Network:
    stored = Tensors.of(weights.SAM)
    return Network(Encoder.of(stored), Decoder(stored))


def network() -> Network:
    """Its weights are fetched if they are missing."""
    with _loading:
        return _loaded()
