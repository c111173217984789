import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

import kseg
import reference
from drawings import encoded, flag
from kseg.lesson import script
from kseg.lesson.animation import animation
from kseg.lesson.stage import Stage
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
        (encoded(flag(), "JPEG"), "must be a PNG"),
    ):
        with pytest.raises(kseg.PictureError, match=cause):
            kseg.load_truth(data)


def test_matching_and_disagreement(photo):
    assert experiments.match(np.eye(3), np.eye(3)[[2, 0, 1]]).tolist() == [2, 0, 1]
    first, second = kseg.segment(photo), kseg.segment(photo, refine="em")
    differs = first.labels != experiments.matched_labels(first, second)
    assert (
        experiments.disagreement(first.model, second.model, first.picture.table)
        == differs.mean()
        > 0
    )


def test_sentences_follow_the_results():
    assert experiments.verdict({"A": 20, "B": 20.05, "C": 25}).startswith("A and B tie")
    assert experiments.verdict({"A": 21, "B": 20}).startswith("B has the lowest")
    assert (
        "1 end worse than kernel-subtractive k-means, 1 end better, and 2 tie"
        in experiments.luck_verdict([9, 10, 10.01, 12], 10)
    )
    level = dict.fromkeys(experiments.SIX, 20.0)
    claimed = level | {"Kernel-subtractive k-means": 13.0, "Subtractive": 40.0}
    assert all(line.startswith("Does not reproduce") for line in published.findings(level, [level]))
    assert all(line.startswith("Reproduces:") for line in published.findings(claimed, [claimed]))


def test_the_report_keeps_names_as_text():
    name, image = "<img src=x onerror=alert(1)>", encoded(flag())
    rows = [
        {"picture": picture, **experiments.score_row("FCM", kseg.segment(flag()))}
        for picture in (name, "b")
    ]
    page = report.report_html(
        {name: {"Original": image}}, rows, kseg.Settings(seed=77), [name]
    ).decode()
    assert name not in page
    assert "&lt;img src=x" in page
    assert "<td>77</td>" in page
    assert (
        Image.open(io.BytesIO(report.grid_png({name: {"Original": image, "FCM": image}}))).width
        == 756
    )


def test_the_radius_map_estimates_real_runs(photo):
    found = tuning.radius_map(kseg.Picture(photo).table, kseg.Settings(k=5), lambda done: None)
    assert found.marks["Best"][2] == pytest.approx(
        min(mark[2] for mark in found.marks.values()), abs=0.001
    )
    for ra, rb, error in found.marks.values():
        real, cell = (
            kseg.segment(photo, k=5, ra=ra, rb=rb),
            (found.rb.index(rb), found.ra.index(ra)),
        )
        assert (error, found.ran_out[cell]) == (real.rmse, real.model.seeds.ran_out)
        assert found.rmse[cell] == pytest.approx(error, rel=0.02)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"rb": 5},
        {"init": "random"},
        {"refine": "fcm"},
        {"refine": "em"},
        {"refine": "none"},
        {"k": 1},
    ],
)
def test_a_lesson_replays_the_trace(photo, settings):
    result = kseg.segment(photo, **settings)
    frames = script.one_run(Stage(result.picture, result.picture.table, None), result.model)
    assert all(
        np.array_equal(frame.centers, result.trace.states[frame.round].centers)
        for frame in frames
        if frame.round is not None
    )
    assert f"final error is {result.rmse:.2f}" in frames[-1].sentence
    assert np.array_equal(
        Image.open(io.BytesIO(frames[-1].image)).convert("RGB").resize(photo.shape[1::-1], 0),
        result.image,
    )
    if not settings.keys() & {"refine"}:
        errors = [error for _, error in frames[-1].chart["lines"][0]["points"]]
        assert max(np.diff(errors)) < 0.02
    assert Image.open(io.BytesIO(animation({"": frames}))).n_frames == len(frames)


def test_a_pixel_is_worked_out_with_its_numbers(photo):
    result = kseg.segment(photo, k=2)
    frame = Stage(result.picture, result.picture.table, None).plain("", "")
    frame = replace(frame, centers=np.array([[255, 245, 11], [255, 191, 59.0]]))
    rows = script.worked_out(np.array([24, 64, 186]), frame, result.model)
    assert [row["wins"] for row in rows] == [False, True]
    assert rows[1]["sum"] == "√(231² + 127² + 127²) = 292.6"
