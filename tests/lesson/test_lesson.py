import io
import re
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from PIL import Image, ImageFont

import kseg
from drawings import patches
from kseg.lesson import exercises, script
from kseg.lesson.animation import animation
from kseg.lesson.canvas import Canvas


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
    frames = script.one_run(Canvas(result.picture, result.picture.table, None), result.model)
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
    frame = Canvas(result.picture, result.picture.table, None).plain("", "")
    frame = replace(frame, centers=np.array([[255, 245, 11], [255, 191, 59.0]]))
    rows = script.worked_out(np.array([24, 64, 186]), frame, result.model)
    assert [row["wins"] for row in rows] == [False, True]
    assert rows[1]["sum"] == "√(231² + 127² + 127²) = 292.6"


@pytest.mark.parametrize("settings", [{}, {"rb": 50}, {"init": "random"}])
def test_what_the_gif_says_needs_no_cube_and_no_other_font(photo, settings):
    result = kseg.segment(photo, **settings)
    frames = script.one_run(Canvas(result.picture, result.picture.table, None), result.model)
    said = " ".join(f"{frame.title} {frame.sentence} {frame.key}" for frame in frames)
    assert "cube" not in said and "circle" not in said
    font = ImageFont.load_default(24)
    box = bytes(font.getmask("\uffff"))
    assert [letter for letter in set(said) if bytes(font.getmask(letter)) == box] == []


def test_each_start_is_where_the_potential_is_drawn_brightest(photo):
    result = kseg.segment(photo, k=3)
    canvas = Canvas(result.picture, result.picture.table, None)
    frames = script.one_run(canvas, result.model)
    for number, start in enumerate(result.starts, start=1):
        cloud = next(frame for frame in frames if frame.title == f"Take peak {number}").cloud
        brightness = cloud.sum(axis=1)
        nearest = np.square(canvas.cells.values.T - start).sum(axis=1).argmin()
        assert brightness[nearest] > 0.95 * brightness.max()


def test_the_exercise_on_running_out_counts_the_true_peaks():
    pixels = kseg.load(patches(0, 6)).pixels
    task = exercises.exercises(partial(kseg.segment, pixels), kseg.Picture(pixels), False)[2]
    wide, narrow = (
        6 - kseg.fit(pixels, k=6, ra=0.5, rb=rb, refine="none").seeds.ran_out for rb in (3, 0.6)
    )
    assert wide < narrow and len(task.figures) == 2
    assert task.answer.startswith(f"{wide} at rb = 3, and {narrow} at rb = 0.6. A wide rb flattens")


def test_the_share_that_changes_cluster_counts_pixels_and_not_colours():
    # From starts at 0 and 100, the centres move to 0 and 172, so the pixels at 60 change sides.
    pixels = np.repeat(np.uint8([0, 60, 200]), [50, 10, 40]).reshape(10, 10)
    result = kseg.segment(pixels, init=[(0, 0, 0), (100, 100, 100)])
    frames = script.one_run(Canvas(result.picture, result.picture.table, None), result.model)
    second = next(frame for frame in frames if frame.title == "Round 2: assign")
    assert "10.0% of them change cluster" in second.sentence


def test_the_homeworks_answers_follow_from_the_numbers_in_its_questions():
    picture = kseg.load(patches(0, 6))
    sheets = [
        exercises.exercises(partial(kseg.segment, picture), picture, False, n) for n in (1, 2)
    ]
    for _, _, _, kernel, fcm, *_ in sheets:
        first, second = np.array(re.findall(r"\((\d+), (\d+), (\d+)\)", kernel.question), float)
        squared = np.square((first - second) / 255).sum()
        assert f"D = {2 - 2 * np.exp(-squared / 2 / 0.25**2):.3f}" in kernel.answer
        *centers, pixel = np.array(re.findall(r"\((\d+), (\d+), (\d+)\)", fcm.question), float)
        shares = 1 / (np.square(centers - pixel).sum(axis=1) + 1e-9)
        assert re.findall(r"\d+%", fcm.answer) == [f"{u:.0%}" for u in shares / shares.sum()]
    assert sheets[0][0].question != sheets[1][0].question
    answers = exercises.answer_sheet("<i>.png", 1, sheets[0]).decode()
    assert "&lt;i&gt;.png" in answers and sheets[0][3].answer in answers
