import csv
import json
from pathlib import Path

import pytest

import kseg
from drawings import blobs, encoded, flag
from kseg.cli import main
from kseg.cli.arguments import parser


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, data in {
        "in/a.png": encoded(flag()),
        "in/more/a.png": encoded(blobs(0)),
        "in/.DS_Store": b"x",
        "bad.jpg": b"x",
    }.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(data)


def run(capsys, line):
    status = main(line.split())
    printed = capsys.readouterr()
    return status, printed.out.splitlines(), printed.err.splitlines()


def test_json_matches_the_library_and_a_bad_file_stops_nothing(capsys):
    status, out, err = run(capsys, "segment bad.jpg in --json --init random --seed 4")
    flat, noisy = map(json.loads, out)
    expected = kseg.segment(blobs(0), init="random", seed=4)
    assert (status, len(err)) == (1, 1)
    assert "bad.jpg: This file is not a picture" in err[0]
    assert (flat["file"], flat["width"], flat["height"], flat["psnr"]) == (
        str(Path("in/a.png")),
        80,
        48,
        None,
    )
    assert (noisy["centers"], noisy["shares"], noisy["rmse"]) == (
        expected.centers.tolist(),
        expected.shares.tolist(),
        expected.rmse,
    )


def test_a_saved_model_repeats_the_measurement(capsys):
    first = run(
        capsys,
        "segment in --names x,y,y --ignore x --scale 2 --save-model m.json --out one --pieces",
    )
    again = run(capsys, "segment in --model m.json --out two --pieces")
    assert first == again
    assert Path("one/measurements.csv").read_bytes() == Path("two/measurements.csv").read_bytes()
    rows = list(csv.DictReader(Path("two/measurements.csv").read_text("utf-8-sig").splitlines()))
    assert [row["y: share (%)"] for row in rows] == ["100.0", "100.0"]
    assert sorted(path.name for path in Path("two").glob("*.png")) == [
        "a (2)-segmented.png",
        "a-segmented.png",
    ]


def test_outputs_and_inputs_are_safe(capsys):
    assert run(capsys, "segment in --out in/results --export masks")[0] == 0
    Path("in/results/measurements.csv").unlink()
    assert "already exists" in run(capsys, "segment in --out in/results --export masks --k 2")[2][0]
    assert len(run(capsys, "segment in --out in/results --export masks --overwrite")[1]) == 2
    Path("in/a-segmented.png").write_bytes(precious := encoded(blobs(1)))
    for line in (
        "segment in --out in --overwrite",
        "segment in --save-model in/a-segmented.png --overwrite",
    ):
        assert "one of the inputs" in run(capsys, line)[2][0]
    assert Path("in/a-segmented.png").read_bytes() == precious


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("segment in --k 99", "k must be a whole number from 1 to 64"),
        ("segment in --names a,b", "each of the 3 clusters"),
        ("segment in --ignore sky", "no cluster is 'sky'"),
        ("segment in --model bad.jpg", "bad.jpg: The model is damaged"),
        ("segment in --model m.json --k 4", "its own settings"),
        ("segment in --export css", "need --out"),
        ("segment in --out bad.jpg", "bad.jpg"),
        ("segment gone.png", "cannot be opened"),
        ("compare in/a.png --truth in/more/a.png", "is a photo"),
        ("compare in/more/a.png --truth in/a.png", "wrong size"),
    ],
)
def test_mistakes_get_one_line(capsys, line, cause):
    status, _, err = run(capsys, line)
    assert status != 0
    assert len(err) == 1
    assert cause in err[0]


def test_compare(capsys):
    status, out, _ = run(capsys, "compare in/more/a.png --k 4 --json")
    assert status == 0
    assert [json.loads(line)["rmse"] for line in out] == pytest.approx(
        kseg.compare(blobs(0), k=4).rmse.tolist()
    )


def test_earlier_outputs_are_not_measured(capsys):
    for line in ("--out in/one --export image,masks", "--out in", "--out in --overwrite"):
        status, out, _ = run(capsys, f"segment in {line}")
        assert (status, len(out)) == (0, 2)
    assert "twice" in run(capsys, "segment in --out o --save-model o/measurements.csv")[2][0]


def test_help_has_no_empty_group_and_no_python_words(capsys):
    with pytest.raises(SystemExit):
        parser().parse_args(["teach", "--help"])
    said = capsys.readouterr().out
    assert "cleaning:" in said and "clustering:" not in said and "None" not in said


def test_teaching_again_on_the_same_picture_keeps_it_once(tmp_path, capsys):
    (folder := tmp_path / "painted").mkdir()
    (folder / "a.png").write_bytes(encoded(flag()))
    (folder / "a_mask.png").write_bytes(encoded(kseg.segment(flag()).labels.astype("uint8")))
    first, second = str(tmp_path / "1.json"), str(tmp_path / "2.json")
    command = ["teach", str(folder), "--names", "a,b,c", "--features", "color", "--check"]
    assert main([*command, "--save-model", first]) == 0
    assert main([*command, "--model", first, "--save-model", second]) == 0
    assert len(kseg.load_model(second).examples) == 1
    assert "held out" not in capsys.readouterr().out


@pytest.mark.parametrize("is_terminal", [True, False])
def test_only_a_terminal_gets_a_progress_bar(capsys, monkeypatch, is_terminal):
    monkeypatch.setattr("sys.stderr.isatty", lambda: is_terminal)
    status, out, err = run(capsys, "segment in --jobs 1")
    assert (status, len(out), "Measuring" in "".join(err)) == (0, 2, is_terminal)
