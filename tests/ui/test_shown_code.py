"""The code that a page shows is run, and must give what the page has."""

import io
import shlex
import shutil

import numpy as np
import pytest
from PIL import Image

import kseg
from kseg.cli import main
from kseg.lesson import limits
from kseg.studies import comparing
from kseg.studies.experiments import SIX
from kseg.ui import cache, choices, comparison, lesson_page, link, points, study_page, sweeps
from kseg.ui.samples import ASSETS
from kseg.ui.segment import actions
from kseg.ui.workspace import Workspace

NAME = "-it's $a.png"


@pytest.fixture
def opened(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.open(ASSETS / "coffee.jpg").resize((90, 60)).save(NAME)
    shutil.copy(ASSETS / "fig.jpg", tmp_path)

    def open_page(page, query):
        space = Workspace(page=page)
        space.upload(NAME, (tmp_path / NAME).read_bytes())
        assert not link.follow(space, dict(pair.split("=") for pair in query.split("&")))
        return space

    return open_page


def ran(code):
    exec(code.python, names := {})
    return names


@pytest.mark.parametrize(
    "query",
    [
        "sample=fig&k=6&paint=riso",
        "k=4&paint=own",
        "k=auto&init=random&seed=3&refine=em&crop=0.1,0.2,0.9,1",
        "k=3&features=place&space=lab&smooth=1&background=ffffff&swatches=-,c04010,-",
    ],
)
def test_segment(opened, tmp_path, query):
    space = opened("segment", query)
    code, model = actions.code_of(space), actions.result_of(space).model
    shown = np.asarray(Image.open(io.BytesIO(cache.exported(space.item, model, "image"))))
    ran(code)
    assert main(shlex.split(code.command)[1:]) == 0
    for path in "result.png", *(tmp_path / "results").glob("*.png"):
        assert np.array_equal(Image.open(path), shown)
        assert Image.open(path).getpalette() == Image.open("result.png").getpalette()
    assert list((tmp_path / "results").glob("*.png"))


def test_regions_in_a_crop(opened):
    space = opened("segment", "view=regions&crop=0,0,0.6,1")
    shown = cache.regions(space.item, space.settings).labels
    assert np.array_equal(ran(actions.code_of(space))["labels"], shown)


def test_compare(opened, capsys):
    space = opened("compare", "k=4&seed=2&init=kmeans++")
    code, rows = comparison.code_of(space, SIX), comparison.gather(space, SIX, "Colours").rows
    assert list(ran(code)["tables"][0]["rmse"]) == pytest.approx([row["rmse"] for row in rows])
    capsys.readouterr()
    assert main(shlex.split(code.command)[1:]) == 0
    printed = capsys.readouterr().out
    assert all(f"{row['rmse']:.3f}" in printed for row in rows)


@pytest.mark.parametrize("query", ["k=2", "paint=own", "tab=radii", "tab=kernel&ra=0.2&rb=0.9"])
def test_tune(opened, capsys, query):
    space = opened("tune", query)
    ran(sweeps.code_of(space))
    shown = {
        "Number of clusters": lambda: [result.rmse for result in sweeps.by_k(space).values()],
        "Radii": lambda: [m[2] for m in sweeps.by_radii(space.item, space.settings).marks.values()],
        "Kernel": lambda: sweeps.by_kernel(space.item, space.settings).rmse.ravel(),
    }[space[choices.TUNE_TAB]]()
    lines = capsys.readouterr().out.splitlines()
    if query == "k=2":
        assert f" {cache.suggestion(space.item, space.settings).k} clusters" in lines.pop()
    assert [line.split()[-1] for line in lines] == [f"{error:.2f}" for error in shown]


def test_file_sizes(opened, capsys):
    space = opened("tune", "tab=file-size")
    ran(sweeps.code_of(space))
    files, jpegs = sweeps.by_file_size(space.item, space.settings)
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[2] for line in lines[-4:]] == [f"{f.size / 1000:.1f}" for f in jpegs]
    assert 3 in [file.k for file in files]
    for line, file in zip(lines[:-4], files, strict=True):
        assert line.startswith(f"{file.k} {file.size / 1000:.1f} kB")
        assert float(line.split()[-2]) == pytest.approx(file.psnr, abs=0.1)


@pytest.mark.parametrize(
    "query",
    [
        "k=12&space=lab",
        "view=race&data=blobs&k=4&seed=1",
        "data=stretched&refine=em",
        "data=channels",
        "data=drawn",
        "data=table",
    ],
)
def test_steps(opened, tmp_path, capsys, query):
    space = opened("steps", query)
    points.spray(space, [(0.2, 0.2), (0.5, 0.7), (0.8, 0.3)] * 9)
    points.finish_drawing(space)
    np.savetxt("t.csv", np.random.default_rng(0).normal(size=(50, 3)), delimiter=",")
    points.take_table(space, "t.csv", (tmp_path / "t.csv").read_bytes())
    lesson = lesson_page.prepare(space)
    ran(lesson.code())
    printed = capsys.readouterr().out
    for lane in lesson.lanes.values():
        last = next(frame for frame in lane if frame.title.startswith("Finished"))
        assert last.sentence.split(". ")[-1].rstrip(".") in printed
        assert str(last.centers[:, : lesson.canvas.dimensions].round(1).tolist()) in printed


def test_shapes(opened, capsys):
    lesson = lesson_page.prepare(opened("steps", "data=moons&k=2&view=objects"))
    labels = ran(lesson.code())["labels"]
    assert np.array_equal(labels, limits.by_neighbours(kseg.plane("moons").pixels[0, :, :2], 2))
    assert f"Its error is {capsys.readouterr().out.split()[4]}," in lesson.lanes[""][1].sentence


def test_a_study(opened):
    space = opened("compare", "k=2&also=3&seeds=3&with=fig")
    cases = study_page.cases_of(space, SIX[:2])
    shown = comparing.Study.of(cases, comparing.outcomes(cases)).scores
    assert ran(study_page.code_of(cases, "FCM"))["scores"]["rmse"].equals(shown["rmse"])
