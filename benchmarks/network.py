"""Check kseg's NumPy networks against their references. Needs torch and transformers."""

import argparse
import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from transformers import AutoModel, Sam2Model

import kseg
from kseg.features import dinov2, weights
from kseg.features.layers import normalised_input
from pictures import sized, timed


def check_dinov2(file: str) -> None:
    photo = sized(file, 0.2)[: 20 * 14, : 32 * 14]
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


def check_sam(file: str) -> None:
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from drawings import spotted_leaves

    reference = Sam2Model.from_pretrained(weights.SAM.repository).eval()
    photo = sized(file, 12)

    @torch.no_grad()
    def run(pixels: np.ndarray, **prompt: object) -> object:
        given = torch.tensor(normalised_input(pixels)).permute(2, 0, 1)[None]
        return reference(given, **{name: torch.as_tensor(value) for name, value in prompt.items()})

    def theirs() -> np.ndarray:
        """As its makers run it: at 1,024 pixels square, with the best mask enlarged."""
        seen = Image.fromarray(photo).resize((1024, 1024), Image.Resampling.BILINEAR)
        masks = run(np.asarray(seen), input_points=[[[[512.0, 512.0]]]])
        best = masks.pred_masks[0, :, masks.iou_scores.argmax()][None]
        return torch.nn.functional.interpolate(best, photo.shape[:2], mode="bilinear").numpy() > 0

    own_time, their_time = (
        timed(f)[0] for f in (lambda: kseg.outline(photo, [(0.5, 0.5)]), theirs)
    )
    print(f"A first outline at 12 MP: kseg {own_time:.2f} s, PyTorch {their_time:.2f} s")
    pixels = spotted_leaves().repeat(6, axis=0).repeat(3, axis=1)[:1024, :1024]  # as in the tests
    clicked = run(pixels, input_points=[[[[300.0, 600.0]]]])
    refined = run(
        pixels,
        input_points=[[[[300.0, 600.0], [900.0, 600.0]]]],
        input_labels=[[[1, 0]]],
        input_boxes=[[[60.0, 150.0, 530.0, 1000.0]]],
        input_masks=clicked.pred_masks[0, :, 1:2],
    )
    for masks in clicked, refined:
        logits, scores = masks.pred_masks[0, 0, :, 150, [10, 75, 225]], masks.iou_scores[0, 0]
        print(
            "The tests' values:", np.column_stack([logits, scores]).astype(float).round(3).tolist()
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo")
    file = parser.parse_args().photo
    check_dinov2(file)
    check_sam(file)


if __name__ == "__main__":
    main()
