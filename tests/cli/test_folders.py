"""Which files of a folder are measured."""

import json
import os
from pathlib import Path

import pytest

from drawings import encoded, flag
from kseg.cli import main
from kseg.measuring.items import find_items


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pictures(*names):
    for path in map(Path, names):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encoded(flag()))


def measured(capsys, *given):
    assert main(["segment", *given, "--json", "--jobs", "1"]) == 0
    out, err = capsys.readouterr()
    return [json.loads(line)["file"] for line in out.splitlines()], err.splitlines()


def test_masks_beside_their_pictures_and_sidecars_are_passed_over(capsys):
    kept = ["in/A.png", "in/face_mask.png", "in/more/a_mask.png"]
    pictures(*kept, "in/a_mask.png", "in/a-labels.png")
    Path("in/A.png.msk").write_bytes(encoded(flag(), "TIFF"))
    assert measured(capsys, "in") == (kept, ["kseg: passed over 2 masks, such as in/a-labels.png"])
    named = ["in/A.png", "in/a_mask.png"]
    assert measured(capsys, *named) == (named, [])
    assert len(find_items([Path("in")], None, print)) == 5  # Teaching needs the masks.


def test_linked_subfolders_are_measured_once_and_other_links_are_named(capsys):
    pictures("in/z/a.png", "elsewhere/b.png", "outside.png")
    links = {"alias": "z", "far": "../elsewhere", "gone": "../unplugged", "up": ".."}
    for name, target in links.items():
        Path("in", name).symlink_to(target)
    Path("elsewhere/back").symlink_to("../in/z")
    files, said = measured(capsys, "in")
    assert files == ["in/far/b.png", "in/z/a.png"]
    assert [line.split(":")[1] for line in said] == [" passed over in/gone", " passed over in/up"]


def test_a_subfolder_that_cannot_be_read_is_named(capsys, monkeypatch):
    pictures("in/a.png", "in/private/b.png")
    iterdir = Path.iterdir

    def refusing(path):
        if path.name == "private":
            raise PermissionError(13, "Permission denied")
        return iterdir(path)

    monkeypatch.setattr(Path, "iterdir", refusing)
    said = ["kseg: passed over in/private: Permission denied"]
    assert measured(capsys, "in") == (["in/a.png"], said)


def test_a_drive_without_inodes_allows_a_rerun_and_still_guards_the_inputs(capsys, monkeypatch):
    pictures("in/a.png")
    stat = os.stat

    def without_inode(*given, **options):
        fields, named = stat(*given, **options).__reduce__()[1]
        return os.stat_result((fields[0], 0, *fields[2:]), named)

    monkeypatch.setattr(os, "stat", without_inode)
    for _ in range(2):
        assert measured(capsys, "in", "--out", "out")[0] == ["in/a.png"]
    assert main(["segment", "in", "--save-model", "out/../in/a.png", "--overwrite"]) == 2
    assert "one of the inputs" in capsys.readouterr().err
