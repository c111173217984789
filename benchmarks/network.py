"""Check kseg's NumPy network against the reference implementation. Needs torch and transformers."""

import argparse

import numpy as np
import torch
from transformers import AutoModel

from kseg.features import dinov2, weights
from pictures import sized, timed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo")
    photo = sized(parser.parse_args().photo, 0.2)[: 20 * 14, : 32 * 14]
    pattern = (np.indices((56, 84, 3)).T @ [3, 5, 70] % 256).T.astype(np.uint8)  # as in the tests
    reference = AutoModel.from_pretrained(weights.DINOV2.repository).eval()

    def theirs(pixels: np.ndarray) -> np.ndarray:
        scaled = (pixels / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
        with torch.no_grad():
            given = torch.tensor(scaled, dtype=torch.float32).permute(2, 0, 1)[None]
            states = reference(given, output_hidden_states=True).hidden_states
            return np.array([reference.layernorm(states[n])[0, 1:] for n in dinov2.KEPT_LAYERS])

    own_time, own = timed(lambda: dinov2.forward(photo))
    their_time, expected = timed(lambda: theirs(photo))
    error = own.reshape(expected.shape) - expected
    print(f"Relative difference {error.std() / expected.std():.5f}, largest {abs(error).max():.4f}")
    print(f"kseg {own_time:.3f} s, PyTorch {their_time:.3f} s")
    print("The tests' values:", theirs(pattern)[:, 8, :4].astype(float).round(3).tolist())


if __name__ == "__main__":
    main()
