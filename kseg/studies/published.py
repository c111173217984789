"""The published six-method comparison: its settings, its figures, and which claims hold."""

import math
from collections.abc import Mapping, Sequence

from kseg.segmentation.settings import Settings
from kseg.studies.experiments import SIX, TIE, beats

SETTINGS = Settings(k=3, ra=0.5, rb=1.2)
PSNR_OFFSET = 20 * math.log10(255)
# For each of its three pictures, in the order of SIX.
PRINTED_RMSE = (
    (0.0064, 0.0073, 0.0048, 0.0051, 0.0310, 0.0030),
    (0.0079, 0.0419, 0.0056, 0.0049, 0.0346, 0.0044),
    (0.0079, 0.0070, 0.0031, 0.0094, 0.0401, 0.0032),
)
PRINTED_PSNR = (
    (70.01, 69.48, 71.32, 70.99, 63.22, 73.30),
    (69.03, 70.09, 70.99, 71.22, 62.60, 71.69),
    (68.75, 69.03, 71.34, 67.74, 61.46, 72.38),
)
SCALE_NOTE = (
    f"Why its PSNR is 48 dB higher: three colours give a photograph about 20 dB, not 70. Sixteen "
    f"of its 18 pairs fit PSNR = 10 log10(255² / “RMSE”), so its “RMSE” looks like a mean squared "
    f"error on colours from 0 to 1, set against a peak of 255. That adds {PSNR_OFFSET:.2f} dB. "
    f"This is our reading of its table."
)
LIMITS_NOTE = (
    "The study names neither its three Berkeley pictures nor sigma, so only the pattern can be "
    "compared. Its printed RMSE formula is a signal-to-error ratio and its centre update divides "
    "by k; kseg uses the standard ones."
)


def side_by_side(rmse: Mapping[str, float]) -> list[dict[str, str]]:
    """A row per method: our mean RMSE on the study's scale, beside its three pairs of figures."""
    rows = []
    for index, method in enumerate(SIX):
        error = (rmse[method] / 255) ** 2
        ours = f"{error:.4f} / {PSNR_OFFSET - 10 * math.log10(error) if error else math.inf:.2f}"
        printed = {
            f"Printed, picture {number}": f"{errors[index]:.4f} / {ratios[index]:.2f}"
            for number, (errors, ratios) in enumerate(
                zip(PRINTED_RMSE, PRINTED_PSNR, strict=True), 1
            )
        }
        rows.append({"Method": method, "Ours, on its scale": ours, **printed})
    return rows


def findings(rmse: Mapping[str, float], by_picture: Sequence[Mapping[str, float]]) -> list[str]:
    """Which of the study's claims hold, from the mean errors and each picture's."""
    proposed, plain = rmse[SIX[-1]], rmse["K-means"]
    pairs = [(errors[SIX[-1]], min(errors[rival] for rival in SIX[:-1])) for errors in by_picture]
    wins = sum(beats(own, rival) for own, rival in pairs)
    losses = sum(beats(rival, own) for own, rival in pairs)
    holds = (
        "Reproduces"
        if wins == len(pairs)
        else "Reproduces in part"
        if wins
        else "Does not reproduce"
    )
    first = (
        f"{holds}: in the study, kernel-subtractive k-means beats every other method on every "
        f"picture. Here it wins on {wins}, only ties on {len(pairs) - wins - losses} and loses on "
        f"{losses} (a tie is an RMSE within {TIE:.1%})."
    )
    ratio = (proposed / plain) ** 2 if plain else 1
    worst = max(SIX, key=rmse.__getitem__)
    is_last = all(
        beats(rmse[other], rmse["Subtractive"]) for other in SIX if other != "Subtractive"
    )
    return [
        first,
        f"{'Reproduces' if ratio < 0.6 else 'Does not reproduce'}: the study reports about half "
        f"the error of k-means. Here it is {ratio:.0%} of it, on the study's scale.",
        "Reproduces: subtractive clustering with no refinement has the highest error (RMSE "
        f"{rmse[worst]:.2f})."
        if is_last
        else (
            "Does not reproduce: subtractive clustering with no refinement is not alone in last "
            f"place (RMSE {rmse['Subtractive']:.2f}; the highest is {rmse[worst]:.2f})."
        ),
    ]
