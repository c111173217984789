import doctest
import inspect
import re
import shlex
from pathlib import Path

import numpy as np
import pytest

import kseg
from drawings import encoded, flag, leaf
from kseg.cli import main
from kseg.cli.arguments import parser
from kseg.segmentation.settings import NAMES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.fixture
def files(photo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("photo.jpg").write_bytes(encoded(photo, "JPEG"))
    Path("truth.png").write_bytes(encoded(kseg.segment(photo).image))
    Path("leaves").mkdir()
    for seed, name in enumerate("ab"):
        Path(f"leaves/{name}.jpg").write_bytes(leaf(seed, 9, (300, 225))[0])
    Path("painted").mkdir()
    Path("painted/a.png").write_bytes(encoded(flag()))
    mask = np.uint8([(0, 0, 0), (255, 0, 0), (0, 128, 0)])[kseg.segment(flag()).labels]
    Path("painted/a_mask.png").write_bytes(encoded(mask))


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python_examples_run(page, files, capsys):
    for block in blocks(page, "python"):
        exec(block, {})
        assert capsys.readouterr().out


@pytest.mark.parametrize("name", kseg.__all__)
def test_every_exported_name_has_an_example_that_runs(name, files):
    text = inspect.getdoc(getattr(kseg, name))
    example = doctest.DocTestParser().get_doctest(text, {"kseg": kseg, "np": np}, name, None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert attempted and not failed


@pytest.mark.parametrize("page", ["README.md", "docs/command-line.md"])
def test_command_examples_run(page, files):
    lines = [
        line for line in "".join(blocks(ROOT / page, "sh")).splitlines() if line.startswith("kseg ")
    ]
    assert lines
    for line in lines:
        assert main(shlex.split(line)[1:]) == 0


def test_hosting_commands_parse():
    lines = re.findall(r"`kseg (--.*?)`", (ROOT / "docs/hosting.md").read_text("utf-8"))
    assert [parser().parse_args(line.split()).port for line in lines] == [8501, 8501]


def test_links_lead_somewhere_and_every_setting_is_described():
    for page in PAGES:
        for target in re.findall(r"\]\(([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), target
    manual = (ROOT / "docs/library.md").read_text("utf-8")
    assert [name for name in NAMES if f"`{name}`" not in manual] == []
