"""Runs that are cut short, in processes of their own."""

import csv
import json
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import pytest

import kseg
from drawings import blobs, encoded, flag
from kseg.cli import main
from kseg.measuring import jobs

COUNT = 12
KSEG = [sys.executable, "-m", "kseg"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(kseg.__file__).parents[1]))
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    for seed in range(COUNT):
        Path(f"in/{seed:02}.png").write_bytes(encoded(blobs(seed)))


@pytest.fixture
def loads(monkeypatch):
    """The files that are decoded from now on, in runs with --jobs 1."""
    names = []
    monkeypatch.setattr(
        jobs, "load", lambda *given: names.append(given[0].name) or kseg.load(*given)
    )
    return names


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("[!.]*")}


def rows(folder="out"):
    text = Path(folder, "measurements.csv").read_text("utf-8-sig")
    return list(csv.DictReader(text.splitlines()))


def shell(line, before=""):
    return subprocess.run(
        ["sh", "-c", f'{before} exec "$0" -m kseg {line}', sys.executable], **PIPES
    )


def stalled(line):
    """A run that cannot finish, because its second line of output is never taken."""
    script = (
        "import sys, time; from kseg.cli import main; lines = sys.modules['kseg.cli.segment']\n"
        "say, said = lines.say, []\n"
        "def stall(*given):\n"
        "    say(*given); said.append(1)\n"
        "    while len(said) == 2: time.sleep(0.01)\n"
        "lines.say = stall; sys.exit(main())"
    )
    process = subprocess.Popen(
        [sys.executable, "-c", script, *line.split()],
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        **PIPES,
    )
    assert process.stdout.readline() and process.stdout.readline()
    return process


@pytest.mark.parametrize("options", ["", "--save-model m.json --export masks --overwrite"])
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_same_command_finishes_an_interrupted_run(stop, options, loads, capsys):
    line = f"segment in --json {options} --out"
    process = stalled(f"{line} out")
    (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
    # The pipes close only when the workers have gone too.
    assert process.communicate(timeout=60)[1] == ""
    assert [row["file"] for row in rows()] == ["in/00.png", "in/01.png"]
    with Path("out/.kseg-run.jsonl").open("ab") as journal:
        journal.write(b'{"identity": ["cut sh')
    assert main(f"{line} out --jobs 1".split()) == 0
    assert loads == [f"{seed:02}.png" for seed in range(2, COUNT)]
    resumed = capsys.readouterr().out
    assert main(f"{line} whole".split()) == 0
    assert (resumed, contents("out")) == (capsys.readouterr().out, contents("whole"))


def test_a_closed_pipe_keeps_the_rows_so_far():
    reading, writing = os.pipe()
    os.close(reading)
    line = [*KSEG, "segment", "in", "--out", "out"]
    done = subprocess.run(line, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr, len(rows())) == (1, b"", 1)
    assert (main(line[3:]), len(rows())) == (0, COUNT)


def test_only_what_is_missing_or_changed_is_done_again(loads):
    line = ["segment", "in", "--jobs", "1", "--export", "image,masks", "--out"]
    Path("in/07.png").write_bytes(b"half copied")
    assert main([*line, "out"]) == 1
    Path("out/03-segmented.png").unlink()
    for name in ("05", "07", "new"):
        Path(f"in/{name}.png").write_bytes(encoded(flag()))
    loads.clear()
    assert main([*line, "out"]) == main([*line, "out"]) == 0
    assert loads == ["03.png", "05.png", "07.png", "new.png"]
    assert main([*line, "whole"]) == 0
    assert contents("out") == contents("whole")


def test_other_work_is_replaced_only_with_overwrite(capsys):
    assert main(["segment", "in", "--out", "out"]) == 0
    for line in ("in --k 4", "in --shared", "in --export css", "in/00.png"):
        assert main(f"segment {line} --out out".split()) == 2
    with Path("out/measurements.csv").open("a") as table:
        table.write("my own sums\n")
    before = contents("out")
    assert main(["segment", "in", "--out", "out"]) == 2
    assert (capsys.readouterr().err.count("--overwrite"), contents("out")) == (5, before)


@pytest.mark.parametrize("has_journal", [True, False])
def test_overwrite_leaves_no_stale_masks(has_journal):
    assert main(["segment", "in", "--out", "out", "--export", "masks", "--names", "a,b,c"]) == 0
    Path("out/notes.txt").write_text("mine")
    if not has_journal:
        Path("out/.kseg-run.jsonl").unlink()
    line = f"segment in --export {'labels' if has_journal else 'masks'} --k 2 --names A,y --out"
    assert main(f"{line} out --overwrite".split()) == main(f"{line} fresh".split()) == 0
    assert contents("out") == contents("fresh") | {"notes.txt": b"mine"}


def test_a_failed_write_keeps_the_earlier_file_and_names_it():
    assert (
        main(["segment", "in", "--out", "out", "--export", "none", "--save-model", "m.json"]) == 0
    )
    before = contents("out"), Path("m.json").read_bytes()
    for output, name in (
        ("--out out --export none", "measurements.csv"),
        ("--save-model m.json", "m.json"),
    ):
        done = shell(f"segment in --k 30 --overwrite {output}", "ulimit -f 8;")
        assert done.returncode == 2
        assert done.stderr.endswith(f"{name}: File too large\n")
    script = "import kseg; kseg.save_model(kseg.fit([kseg.load('in/00.png')], k=30), 'm.json')"
    limited = ["sh", "-c", 'ulimit -f 1; exec "$0" -c "$1"', sys.executable, script]
    assert "File too large: 'm.json'" in subprocess.run(limited, **PIPES).stderr
    assert (contents("out"), Path("m.json").read_bytes()) == before
    assert not list(Path().rglob("*.part"))


@pytest.mark.parametrize(
    "output",
    ["--out in/00.png/x", f"--out {'x' * 300}", "--save-model in/00.png/m", "--save-model in"],
)
def test_an_unusable_output_is_found_before_any_work(output, loads, capsys):
    assert main(f"segment in --shared --jobs 1 --overwrite {output}".split()) == 2
    assert (loads, len(capsys.readouterr().err.splitlines())) == ([], 1)


def test_closed_and_narrow_outputs_give_no_traceback():
    done = shell("segment in --out out >&-")
    assert (done.returncode, done.stderr, len(rows())) == (0, "", COUNT)
    Path("in/00.png").rename("健康.png")
    done = shell("segment 健康.png", "export PYTHONIOENCODING=cp1252;")
    assert (done.returncode, done.stdout[:7]) == (0, "??.png:")
    assert shell("segment --help", "export PYTHONIOENCODING=ascii;").returncode == 0


def test_patterns_are_expanded_where_the_shell_does_not(capsys):
    Path("in").rename("in [1]")
    assert main(["segment", "in [1]/1*.png", "--json"]) == 0
    found = [json.loads(line)["file"] for line in capsys.readouterr().out.splitlines()]
    assert found == ["in [1]/10.png", "in [1]/11.png"]


def test_the_dashboard_says_only_where_it_is():
    assert "from 1 to 65535" in shell("--port 99999").stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert (
            shell(f"--port {port}").stderr
            == f"kseg: port {port} is in use; choose another with --port\n"
        )
    server = subprocess.Popen([*KSEG, "--no-browser", "--port", str(port)], **PIPES)
    try:
        with socket.socket() as probe:
            while server.poll() is None and probe.connect_ex(("127.0.0.1", port)):
                time.sleep(0.05)
        urllib.request.urlopen(f"http://127.0.0.1:{port}/_stcore/health").close()
    finally:
        server.terminate()
        out, err = server.communicate(timeout=60)
    assert (
        out.replace("Stopping...", "").strip()
        == f"kseg is starting at http://127.0.0.1:{port} (Ctrl-C stops it)."
    )
    assert err == ""
