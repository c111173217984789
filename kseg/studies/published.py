"""The published six-method comparison: its settings, its figures, and which claims hold."""

import math
from collections.abc import Collection, Mapping

import pandas as pd

from kseg.segmentation.settings import Settings
from kseg.studies import summary
from kseg.studies.experiments import SIX, TIE, beats
from kseg.support.words import in_words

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
WHAT_IT_IS = (
    "The published comparison is the study that proposed kernel-subtractive k-means. It "
    "ran these six methods once on three pictures. It reached kseg without its title or authors, "
    "so kseg cannot cite it."
)
_ABOUT_HALF = 0.6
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


def is_repeated_by(settings: Settings, methods: Collection[str]) -> bool:
    """Whether these are the study's six methods at its settings, with any seed."""
    neutral = settings.but(init=SETTINGS.init, refine=SETTINGS.refine, seed=SETTINGS.seed)
    return neutral == SETTINGS and set(methods) == set(SIX)


def side_by_side(rmse: Mapping[str, float]) -> list[dict[str, str]]:
    """A row per method: our mean RMSE on the study's scale, beside its three pairs of figures."""
    rows = []
    for index, method in enumerate(SIX):
        error = (rmse[method] / 255) ** 2
        psnr = PSNR_OFFSET - 10 * math.log10(error) if error else math.inf
        ours = f"{error:.4f} / {psnr:.2f}"
        printed = {
            f"Printed, picture {number}": f"{errors[index]:.4f} / {ratios[index]:.2f}"
            for number, (errors, ratios) in enumerate(
                zip(PRINTED_RMSE, PRINTED_PSNR, strict=True), 1
            )
        }
        rows.append({"Method": method, "Ours, on its scale": ours, **printed})
    return rows


def _judged(claim: str, holds: Mapping[str, bool], evidence: Mapping[str, str]) -> str:
    count = sum(holds.values())
    if count == len(holds):
        verdict = "Reproduces"
    elif count:
        verdict = f"Reproduces in part, on {count} of {len(holds)} pictures"
    else:
        verdict = "Does not reproduce"
    details = " ".join(f"{name}: {evidence[name]}." for name in holds)
    return f"{verdict}: in the study, {claim} {details}"


def _judged_extreme(
    claim: str, method: str, is_best: bool, by_picture: Mapping[str, Mapping[str, float]]
) -> str:
    """Judge a claim that one method has the lowest error, or the highest, by more than a tie."""
    holds, evidence = {}, {}
    for name, errors in by_picture.items():
        rivals = {rival: errors[rival] for rival in SIX if rival != method}
        error = errors[method]
        closest = min(rivals.values()) if is_best else max(rivals.values())
        claimed_lower, claimed_higher = (error, closest) if is_best else (closest, error)
        holds[name] = beats(claimed_lower, claimed_higher)
        if holds[name]:
            answer = "yes"
        elif beats(claimed_higher, claimed_lower):
            answer = "no"
        else:
            answer = "a tie"
        who = in_words([rival for rival in rivals if rivals[rival] == closest])
        evidence[name] = f"{answer}, RMSE {error:.2f} against {closest:.2f} for {who}"
    return _judged(claim, holds, evidence)


def findings(by_picture: Mapping[str, Mapping[str, float]]) -> list[str]:
    """Which of the study's claims hold on which pictures, from each one's RMSE by method."""
    ratios = {
        name: (errors[SIX[-1]] / errors["K-means"]) ** 2 if errors["K-means"] else 1
        for name, errors in by_picture.items()
    }
    return [
        _judged_extreme(
            "kernel-subtractive k-means beats every other method (a tie is an RMSE within "
            f"{TIE:.1%}).",
            SIX[-1],
            is_best=True,
            by_picture=by_picture,
        ),
        _judged(
            "it has about half the error of k-means, on the study's scale.",
            {name: ratio < _ABOUT_HALF for name, ratio in ratios.items()},
            {name: f"{ratio:.0%} of it" for name, ratio in ratios.items()},
        ),
        _judged_extreme(
            "subtractive clustering with no refinement has the highest error.",
            "Subtractive",
            is_best=False,
            by_picture=by_picture,
        ),
    ]


def _tested_extreme(claim: str, scores: pd.DataFrame, method: str, wanted: str) -> str:
    """Judge a claim that every other method's RMSE is `wanted`: better, or worse."""
    table = summary.summarize(scores[["picture", "method", "rmse"]], method).dropna(
        subset="finding"
    )
    if (table["finding"] == summary.TOO_FEW).any():
        return f"Too few pictures to judge: in the study, {claim}."
    if not (others := table["method"][table["finding"] != wanted].tolist()):
        return f"Reproduces: in the study, {claim}."
    verb = "is" if len(others) == 1 else "are"
    here = f"{in_words(others)} {verb} not clearly {wanted}, or not by enough to matter"
    if len(opposite := table[table["finding"].isin({summary.BETTER, summary.WORSE} - {wanted})]):
        rival = opposite.loc[opposite["difference"].abs().idxmax()]
        here = f"{rival['method']} is {rival['finding']}, by {abs(rival['difference']):.2f}"
    return f"Does not reproduce: in the study, {claim}. Here {here}."


def tested(scores: pd.DataFrame) -> list[str]:
    """The study's claims, by paired statistics over the pictures."""
    errors = summary.by_picture(scores, "rmse")
    ratios = ((errors[SIX[-1]] / errors["K-means"]) ** 2).fillna(1)
    low, high = summary.interval(ratios.to_numpy())
    half = "in the study, it has about half the squared error of k-means"
    if len(ratios) < summary.fewest_pictures(len(SIX) - 1):
        half = f"Too few pictures to judge: {half}."
    else:
        verdict = (
            "Reproduces"
            if high < _ABOUT_HALF
            else "Does not reproduce"
            if low > _ABOUT_HALF
            else "Not settled"
        )
        half = (
            f"{verdict}: {half}. Here it has {ratios.mean():.0%} of it ({low:.0%} to {high:.0%})."
        )
    return [
        _tested_extreme(
            "kernel-subtractive k-means has the lowest RMSE", scores, SIX[-1], summary.WORSE
        ),
        half,
        _tested_extreme(
            "subtractive clustering alone has the highest RMSE",
            scores,
            "Subtractive",
            summary.BETTER,
        ),
    ]
