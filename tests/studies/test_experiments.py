import io
from itertools import permutations

import numpy as np
import pytest
from scipy.io import savemat

import kseg
import reference
from drawings import encoded, flag, leaf
from kseg.studies import experiments, published, report, tuning


def test_compare_gives_the_six_methods(photo):
    table = kseg.compare(photo, k=4)
    assert list(table) == ["method", "rmse", "psnr", "iterations", "seconds"]
    assert list(table.method) == [
        "K-means",
        "FCM",
        "IFCM",
        "EM",
        "Subtractive",
        "Kernel-subtractive k-means",
    ]
    assert table.rmse[3] == kseg.segment(photo, k=4, init="random", refine="em").rmse
    assert table.psnr.tolist() == pytest.approx(20 * np.log10(255 / table.rmse))
    assert table.iterations[4] == 0


@pytest.mark.parametrize("seed", range(4))
def test_agreement_follows_its_definitions(seed):
    ours, first, second = np.random.default_rng(seed).integers(0, 3 + seed, (3, 7, 9))
    expected = np.mean([reference.agreement(ours, truth) for truth in (first, second)], axis=0)
    assert kseg.agreement(ours, [first, second]) == pytest.approx(expected)


def test_ground_truth_in_each_form():
    labels, people = kseg.segment(flag()).labels, np.empty((1, 2), object)
    people[0] = [{"Segmentation": labels.astype(np.uint16) + 1}] * 2
    savemat(matlab := io.BytesIO(), {"groundTruth": people})
    for data in (
        matlab.getvalue(),
        encoded(flag()),
        encoded(labels.astype(np.uint8)),
        encoded(labels.astype(np.uint16) + 300),
    ):
        table = kseg.compare(flag(), methods=["K-means"], truth=kseg.load_truth(data))
        assert table.loc[0, ["pri", "vi", "covering"]].tolist() == [1, 0, 1]
    with pytest.raises(kseg.PictureError, match="wrong size: 48 x 80.*80 x 48"):
        kseg.agreement(labels, [labels.T])
    for data, cause in (
        (matlab.getvalue()[:200], "damaged"),
        (leaf(0, 3)[0], "is a photo"),
    ):
        with pytest.raises(kseg.PictureError, match=cause):
            kseg.load_truth(data)


def test_matching_and_disagreement(photo):
    labels = np.array([0, 0, 1, 1, 2, -1])
    assert experiments.match(np.array([2, 2, 0, 0, 1, 1]), labels, 3).tolist() == [2, 0, 1]
    assert experiments.match(np.array([1, 1, 1, 0, 0, 0]), labels, 3)[0] == 1
    first, second = kseg.segment(photo, k=5), kseg.segment(photo, k=5, init="random", refine="em")
    least = min(
        (first.labels != np.array(order)[second.labels]).mean() for order in permutations(range(5))
    )
    partners, share = experiments.disagreement(first.model, second.model, first.picture.table)
    assert share == least > 0
    assert np.array_equal(partners, experiments.partners_in(first, second))


def test_sentences_follow_the_results():
    assert experiments.verdict({"A": 20, "B": 20.05, "C": 25}).startswith("A and B tie")
    assert experiments.verdict({"A": 21, "B": 20}).startswith("B has the lowest")
    assert (
        "1 end worse than kernel-subtractive k-means, 1 end better, and 2 tie"
        in experiments.luck_verdict([9, 10, 10.01, 12], 10)
    )
    level = dict.fromkeys(experiments.SIX, 20.0)
    claimed = level | {"Kernel-subtractive k-means": 13.0, "Subtractive": 40.0}
    assert all(line.startswith("Does not reproduce") for line in published.findings({"A": level}))
    assert all(line.startswith("Reproduces:") for line in published.findings({"A": claimed}))


def test_each_published_claim_is_judged_picture_by_picture():
    level = dict.fromkeys(experiments.SIX, 20.0)
    claimed = level | {"Kernel-subtractive k-means": 5.0, "Subtractive": 90.0}
    lines = published.findings({"A": claimed, "B": level | {"EM": 25.0}, "C": level})
    assert all(line.startswith("Reproduces in part, on 1 of 3 pictures") for line in lines)
    assert "B: no, RMSE 20.00 against 25.00 for EM. C: a tie" in lines[2]


def test_the_report_keeps_names_as_text():
    name, image = "<img src=x onerror=alert(1)>", encoded(flag())
    rows = [
        {"picture": picture, **experiments.score_row("FCM", kseg.segment(flag()))}
        for picture in (name, "b")
    ]
    page = report.report_html(
        {name: {"Original": image}}, rows, {name: kseg.Settings(seed=77)}, [name]
    ).decode()
    assert name not in page
    assert "&lt;img src=x" in page
    assert "<td>77</td>" in page


@pytest.mark.parametrize(("method", "is_stated"), [("FCM", False), ("Things", True)])
def test_the_report_states_the_start_and_refinement_unless_methods_set_them(method, is_stated):
    rows = [{"picture": "a", **experiments.score_row(method, kseg.segment(flag()))}]
    page = report.report_html({}, rows, {"a": kseg.Settings(init="random", refine="em")}, [])
    assert (b"<td>random</td>" in page, b"<td>em</td>" in page) == (is_stated, is_stated)
    assert (b"<th>features</th>" in page) != is_stated


def test_the_radius_map_estimates_real_runs(photo):
    found = tuning.radius_map(kseg.Picture(photo).table, kseg.Settings(k=5), lambda done: None)
    for ra, rb, error in found.marks.values():
        real, cell = (
            kseg.segment(photo, k=5, ra=ra, rb=rb),
            (found.rb.index(rb), found.ra.index(ra)),
        )
        assert (error, found.ran_out[cell]) == (real.rmse, real.model.seeds.ran_out)
        assert found.rmse[cell] == pytest.approx(error, rel=0.02)


def test_the_radius_map_finds_radii_as_good_as_any_on_it(photo):
    # With no refinement the radii matter much, and these are poor ones.
    settings = kseg.Settings(k=5, ra=2, rb=0.1, refine="none")
    found = tuning.radius_map(kseg.Picture(photo).table, settings, lambda done: None)
    real = [
        kseg.segment(photo, k=5, ra=ra, rb=rb, refine="none").rmse
        for ra in found.ra
        for rb in found.rb
    ]
    assert found.marks["Best"][2] == pytest.approx(min(real), rel=0.01)
    assert min(real) < 0.95 * min(found.marks[name][2] for name in ("Current", "Published"))


def test_adopted_radii_are_kept_even_if_they_are_the_automatic_ones(photo):
    found = tuning.radius_map(kseg.Picture(photo).table, kseg.Settings(), lambda done: None)
    ra, rb, _ = found.marks["Current"]
    assert kseg.Settings().but(**found.changes(ra, rb)) == kseg.Settings(ra=ra, rb=rb)
    assert kseg.Settings().but(**found.changes(0.5, 1.2)) == published.SETTINGS


@pytest.mark.parametrize("tolerance", [8, 1e-6], ids=["short run", "long run"])
def test_the_error_by_round_runs_from_the_starts_to_the_result(photo, tolerance):
    result = kseg.segment(photo, k=5, init="random", tolerance=tolerance)
    unrefined = kseg.segment(photo, k=5, init="random", refine="none")
    errors = experiments.aim_by_round(result.model, result.picture.table)
    assert errors[0] == pytest.approx(unrefined.rmse)
    assert errors[result.iterations] == pytest.approx(result.rmse)
    assert errors[0] > errors[1] > errors[result.iterations]


def test_our_errors_are_put_on_the_studys_scale():
    # 20.4 levels are 0.08 of the range, whose square the study prints as its "RMSE".
    row = published.side_by_side(dict.fromkeys(experiments.SIX, 20.4))[0]
    assert row["Ours, on its scale"] == "0.0064 / 70.07"
    assert row["Printed, picture 1"] == "0.0064 / 70.01"
