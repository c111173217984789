"""Runs that are cut short, in processes of their own."""

import csv
import errno
import itertools
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import numpy as np
import pytest

import kseg
from drawings import BLUE, RED, blobs, encoded, flag
from kseg.cli import commands, journal, main, run, tables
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
    with Path("out/.kseg-run.jsonl").open("ab") as file:
        file.write(b'{"identity": ["cut sh')
    assert main(f"{line} out --jobs 1".split()) == 0
    assert loads == [f"{seed:02}.png" for seed in range(2, COUNT)]
    resumed = capsys.readouterr().out
    assert main(f"{line} whole".split()) == 0
    assert (resumed, contents("out")) == (capsys.readouterr().out, contents("whole"))


def edit(path):
    Path(path).write_bytes(edited := Path(path).read_bytes() + b"my own sums\r\n")
    return edited


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_table_edited_after_an_interruption_is_kept(stop, loads, capsys):
    process = stalled(line := "segment in --jobs 1 --out out")
    process.send_signal(stop)
    process.communicate(timeout=60)
    edited = edit("out/measurements.csv")
    assert main(line.split()) == 2
    assert "measurements.csv was edited" in capsys.readouterr().err
    assert Path("out/measurements.csv").read_bytes() == edited
    Path("out/measurements.csv").rename("mine.csv")
    assert (main(line.split()), len(rows()), len(loads)) == (0, COUNT, COUNT - 2)


class Crash(BaseException):
    """Like a kill, it lets no more be written."""


@pytest.mark.parametrize("is_overwriting", [False, True])
def test_a_crash_before_any_write_can_be_resumed_and_never_costs_an_edit(is_overwriting):
    for path in Path("in").iterdir():
        path.unlink()
    pixels = np.full((60, 80, 3), 255, np.uint8)
    pixels[20:40, 10:30], pixels[20:40, 50:70] = RED, BLUE
    for name in "ab":
        Path(f"in/{name}.png").write_bytes(encoded(pixels))
    line = "segment in --objects --export none --jobs 1 --out"
    assert main(f"{line} whole".split()) == main(f"{line} old --k 1".split()) == 0

    def crashes_after(count):
        writes = itertools.count()

        def counted(write):
            def or_crash(*given):
                if next(writes) >= count:
                    raise Crash
                return write(*given)

            return or_crash

        with pytest.MonkeyPatch.context() as patch:
            for module, name in itertools.product((journal, tables), ("write", "append")):
                patch.setattr(module, f"{name}_whole", counted(getattr(module, f"{name}_whole")))
            try:
                return main(f"{line} out {'--overwrite' * is_overwriting}".split()) != 0
            except Crash:
                return True

    for count in itertools.count(1):
        shutil.rmtree("out", ignore_errors=True)
        if is_overwriting:
            shutil.copytree("old", "out")
        if not crashes_after(count):
            break
        for name, data in contents("out").items():
            edited = edit(path := Path("out", name))
            assert (main(f"{line} out".split()), path.read_bytes()) == (2, edited)
            path.write_bytes(data)
        assert (main(f"{line} out".split()), contents("out")) == (0, contents("whole"))
    assert count > 10


def test_deleting_the_last_row_is_an_edit():
    process = stalled(line := "segment in --jobs 1 --out out")
    process.kill()
    process.communicate(timeout=60)
    table = Path("out/measurements.csv")
    table.write_bytes(b"".join(table.read_bytes().splitlines(keepends=True)[:-1]))
    assert (main(line.split()), len(rows())) == (2, 1)


def test_a_table_edited_while_the_run_goes_on_is_kept(monkeypatch, capsys):
    add, edits = run.Run.add, []

    def edit_and_add(self, number, *given):
        if number == 3:
            edits.append(edit("out/measurements.csv"))
        return add(self, number, *given)

    monkeypatch.setattr(run.Run, "add", edit_and_add)
    assert main(["segment", "in", "--jobs", "1", "--out", "out"]) == 2
    assert "was changed while kseg ran" in capsys.readouterr().err
    assert [Path("out/measurements.csv").read_bytes()] == edits


def test_a_workbook_catches_up_with_rows_added_without_it():
    line = "segment in --jobs 1 --export none --out"
    assert main(f"{line} out --xlsx".split()) == 0
    Path("in/new.png").write_bytes(encoded(flag()))
    for ending in ("out", "out --xlsx", "whole --xlsx"):
        assert main(f"{line} {ending}".split()) == 0
    assert contents("out") == contents("whole")


def test_a_second_run_is_kept_out_until_the_first_has_gone(capsys):
    process = stalled(line := "segment in --out out")
    try:
        before = contents("out")
        assert main(line.split()) == main([*line.split(), "--overwrite"]) == 2
        assert capsys.readouterr().err.count("another kseg is writing to out") == 2
        assert contents("out") == before
    finally:
        process.kill()
        process.communicate(timeout=60)
    assert (main(line.split()), len(rows())) == (0, COUNT)
    assert [path.name for path in Path("out").glob(".*")] == [".kseg-run.jsonl"]


def test_a_rerun_with_nothing_to_do_touches_no_file():
    line, times = ["segment", "in", "--jobs", "1", "--xlsx", "--out", "out"], []
    for _ in range(2):
        assert main(line) == 0
        times.append({path: path.stat().st_mtime_ns for path in Path("out").iterdir()})
    assert times[0] == times[1]


def test_a_refused_run_leaves_no_folder():
    assert main(["segment", "in", "--jobs", "1", "--ignore", "sky", "--out", "new/out"]) == 2
    assert not Path("new").exists()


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


@pytest.mark.parametrize("code", [errno.EACCES, 10013])
def test_ports_that_windows_reserves_are_passed_over(code, monkeypatch, capsys):
    def reserving(address, **_):
        if address[1] < 8750:
            raise OSError(code, "An attempt was made to access a socket in a way forbidden")
        return socket.socket()

    monkeypatch.setattr(socket, "create_server", reserving)
    assert commands._free_port("127.0.0.1", None) == 8750
    assert main(["--port", "8501"]) == 2
    assert "port 8501 is reserved by the system; choose another" in capsys.readouterr().err
