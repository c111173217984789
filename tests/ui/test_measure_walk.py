"""Random walks through Measure, checked at each step against a plain account of the project.

KSEG_WALKS=20 takes that many.
"""

import io
import os
import random
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from test_measure_in_browser import drag, press, press_card

from browser import another_tab, choose, downloaded, go, settle, upload
from drawings import GREEN, encoded

SEEDS = 5  # in a row, on every tray


def tray(number):
    y, x = np.ogrid[:100, :500]
    seeds = np.hypot(x % 100 - 50, y - 50) < 20 + number
    return encoded(np.uint8([(240, 240, 240), GREEN])[seeds.astype(int)])


class Account(NamedTuple):
    trays: frozenset = frozenset()
    dropped: frozenset = frozenset()  # each a tray and a seed
    dpi: int | None = None
    is_by_dpi: bool = False


class Walk:
    def __init__(self, page, line, seed):
        self.page, self.line, self.dice = page, line, random.Random(seed)
        self.past, self.now, self.future = [], Account(), []
        page.on("dialog", lambda dialog: dialog.accept())

    def step(self, **changes):
        if (new := self.now._replace(**changes)) != self.now:
            self.past, self.now, self.future = [*self.past, self.now], new, []

    def open_step(self, title, page=None):
        press(page or self.page, title, "tab")

    def some_tray(self):
        if not self.now.trays:
            self.add()
        return self.dice.choice(sorted(self.now.trays))

    def add(self, page=None):
        self.open_step("1 Pictures", page)
        number = self.dice.choice(sorted(set(range(9)) - self.now.trays))
        upload(page or self.page, {f"{number}.png": tray(number)}, "stMain")
        self.step(trays=self.now.trays | {number})

    def add_in_a_second_tab(self):
        """The first tab is not drawn again before its next download."""
        self.some_tray()
        self.open_step("5 Download")
        self.add(tab := another_tab(self.page, "measure"))
        tab.close()
        self.check_workbook()

    def remove(self):
        if len(self.now.trays) < 2:
            self.add()
            self.add()
        self.open_step("1 Pictures")
        press(self.page, f"Remove {(number := self.some_tray())}.png")
        self.step(trays=self.now.trays - {number})

    def remove_all(self):
        self.some_tray()
        self.open_step("1 Pictures")
        self.page.get_by_role("button", name="Remove all").click()
        self.step(trays=frozenset(), dpi=None, is_by_dpi=False)

    def drop(self):
        """A click where a seed was dropped before takes no step."""
        number, seed = self.some_tray(), self.dice.randrange(2)
        self.open_step("2 Classes")
        choose(self.page, "Picture", f"{number}.png")
        drag(self.page, "Drop", (0.1 + 0.2 * seed, 0.5))
        self.step(dropped=self.now.dropped | {(number, seed)})

    def type_a_scale(self):
        self.some_tray()
        self.open_step("2 Classes")
        choose(self.page, "Scale", "Scale: a scanner's dpi")
        self.step(is_by_dpi=True)
        dpi = self.dice.choice([100, 254, 600])
        self.page.get_by_role("textbox", name="dpi").fill(str(dpi))
        self.page.locator("h1").click()
        self.step(dpi=dpi)

    def undo(self):
        if self.past:
            self.page.locator("h1").click()
            self.page.keyboard.press("Control+z")
            self.future.append(self.now)
            self.now = self.past.pop()

    def redo(self):
        if not self.future:
            self.undo()
        if self.future:
            press(self.page, "Redo")
            self.past.append(self.now)
            self.now = self.future.pop()

    def save_change_and_open(self):
        self.some_tray()
        self.open_step("5 Download")
        saved, data = self.now, downloaded(self.page, "Save with the pictures")
        self.remove_all()
        settle(self.page)
        self.page.get_by_role("button", name="Open").first.click()
        upload(self.page, {"p.kseg": data}, "stPopoverBody")
        self.page.keyboard.press("Escape")
        self.step(**saved._asdict())

    def smooth_on_segment(self):
        go(self.page, "Segment")
        press(self.page, "Poster", "radio")
        press(self.page, "Smooth")
        self.page.go_back()

    def reload(self):
        self.page.reload()

    def lose_session(self):
        with self.line.gap(self.page, resumes=False):
            pass

    MOVES = (
        add,
        add_in_a_second_tab,
        remove,
        remove_all,
        drop,
        type_a_scale,
        undo,
        redo,
        save_change_and_open,
        smooth_on_segment,
        reload,
        lose_session,
    )

    def check_workbook(self):
        rows = pd.read_excel(io.BytesIO(downloaded(self.page, "Spreadsheet")))
        trays, dropped, dpi, _ = self.now
        assert dict(zip(rows["file"], rows["objects"], strict=True)) == {
            f"{number}.png": SEEDS - sum(at == number for at, _ in dropped) for number in trays
        }
        assert all(f"({dpi} dpi)" in scale if dpi else pd.isna(scale) for scale in rows["scale"])

    def check(self):
        settle(self.page)
        self.open_step("5 Download")
        redo = self.page.get_by_role("button", name="Redo")
        expect(redo).to_be_enabled(enabled=bool(self.future))
        if self.now.trays:
            self.check_workbook()
        else:
            expect(self.page.get_by_text("Add your pictures first")).to_be_visible()


@pytest.mark.parametrize("seed", range(int(os.environ.get("KSEG_WALKS", 1))))
def test_the_workbook_follows_every_step_and_its_undoing(visit, line, seed):
    walk = Walk(visit("measure", at=line.address), line, seed)
    press_card(walk.page, "How many there are")
    moves = [*Walk.MOVES, Walk.undo, Walk.drop]
    walk.dice.shuffle(moves)
    for move in moves:
        print(move.__name__)
        move(walk)
        walk.check()
