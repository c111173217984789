"""Random walks through the dashboard, checked at each step against a plain account of the state.

KSEG_WALKS=20 takes that many.
"""

import io
import os
import random

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import kseg
from browser import (
    another_tab,
    choose,
    from_menu,
    go,
    pick,
    query,
    settle,
    shown_error,
    unfold,
    upload,
)
from drawings import blobs, encoded
from kseg.ui.samples import ASSETS

SAMPLES = {"Fig in a bowl": "fig", "Coffee": "coffee"}
STARTS = {
    "Random": "random",
    "Subtractive": "subtractive",
    "Kernel-subtractive": "kernel-subtractive",
}
PAGES = ["Segment", "Tune", "Step by step", "Compare"]


class Walk:
    def __init__(self, page, line, seed):
        self.page, self.line, self.dice = page, line, random.Random(seed)
        self.pictures = {name: kseg.load(ASSETS / f"{key}.jpg") for name, key in SAMPLES.items()}
        self.picture, self.k, self.start = "Fig in a bowl", 3, "Kernel-subtractive"
        self.tolerance, self.crops, self.history = 1, {}, ["Segment"]

    def slider(self, name):
        return self.page.get_by_role("slider", name=name).first

    def elsewhere(self, *pages):
        self.history.append(self.dice.choice([one for one in pages if one != self.history[-1]]))
        go(self.page, self.history[-1])

    def on(self, *pages):
        if self.history[-1] not in pages:
            self.elsewhere(*pages)

    def change_page(self):
        self.elsewhere(*PAGES)

    def back(self):
        if len(self.history) == 1:
            self.change_page()
        self.history.pop()
        self.page.go_back()

    def reload(self):
        self.page.reload()

    def drop_connection(self, resumes=True):
        with self.line.gap(self.page, resumes, is_noticed=self.dice.random() < 0.5):
            pass

    def lose_session(self):
        self.drop_connection(resumes=False)

    def second_tab(self):
        """It takes another picture at the same address, which must not reach this tab."""
        self.on(*PAGES[:3])
        tab = another_tab(self.page, self.page.url.split("/", 3)[3])
        upload(tab, {"theirs.png": encoded(blobs(9))})
        self.dice.choice([self.reload, self.lose_session])()
        tab.close()

    def move_k(self):
        step = 1 if self.k < 3 else -1 if self.k > 6 else self.dice.choice([-1, 1])
        self.slider("Number of clusters").press("ArrowRight" if step > 0 else "ArrowLeft")
        self.k += step

    def adopt_k(self):
        self.on("Tune")
        self.k = self.dice.randint(2, 8)
        self.page.get_by_role("button", name=f"k = {self.k}").click()

    def change_start(self):
        self.on(*PAGES[:3])
        self.start = self.dice.choice(list(STARTS))
        if self.history[-1] == "Segment":
            pick(self.page, self.start)
        else:
            choose(self.page, "Start", self.start)

    def change_picture(self):
        self.on(*PAGES[:3])
        self.picture = self.dice.choice(list(self.pictures))
        if self.history[-1] == "Segment" and self.picture in SAMPLES:
            pick(self.page, self.picture)
        else:
            choose(self.page, "Picture", self.picture)

    def upload(self):
        self.on(*PAGES[:3])
        number = self.dice.randrange(3)
        self.picture = f"mine-{number}.png"
        self.pictures[self.picture] = blobs(number)
        upload(self.page, {self.picture: encoded(blobs(number))})

    def crop(self):
        unfold(self.page, "Background and")
        self.slider("left to right").press("ArrowRight")
        self.crops[self.picture] = self.crops.get(self.picture, 0) + 1

    def type_and_download(self):
        self.on("Segment")
        unfold(self.page, "Method details")
        self.tolerance = self.dice.choice([1, 9, 40])
        self.page.get_by_role("spinbutton", name="Tolerance").fill(str(self.tolerance))
        self.check_download()

    def reset(self):
        if (button := self.page.get_by_role("button", name="Reset the settings")).count():
            button.click()
        self.k, self.start, self.tolerance = 3, "Kernel-subtractive", 1
        self.crops.pop(self.picture, None)

    MOVES = (
        change_page,
        back,
        reload,
        drop_connection,
        lose_session,
        second_tab,
        move_k,
        adopt_k,
        change_start,
        change_picture,
        upload,
        crop,
        type_and_download,
        reset,
    )

    @property
    def settings(self):
        left = self.crops.get(self.picture)
        crop = left and (left / 100, 0, 1, 1)
        return {"k": self.k, "init": STARTS[self.start], "tolerance": self.tolerance, "crop": crop}

    def expected(self, **changes):
        return kseg.segment(self.pictures[self.picture], **self.settings | changes)

    def check_download(self):
        labels = Image.open(io.BytesIO(from_menu(self.page)))
        assert np.array_equal(labels, self.expected().labels.astype(np.uint8))

    def check(self):
        page, title = self.page, self.history[-1]
        expect(page.locator("h1")).to_have_text(title)
        settle(page)
        address = kseg.Settings(**self.settings).changed()
        if self.picture in SAMPLES:
            address["sample"] = SAMPLES[self.picture]
        else:
            address.pop("crop", None)
        assert query(page) == address
        expect(page.get_by_test_id("stSliderThumbValue").first).to_have_text(str(self.k))
        if title == "Segment":  # Its folds are empty while shut.
            unfold(page, "Method details")
            unfold(page, "Background and")
        expect(page.locator(".st-key-tolerance input")).to_have_value(str(self.tolerance))
        left = page.locator(".st-key-crop0").get_by_test_id("stSliderThumbValue").first
        expect(left).to_have_text(str(self.crops.get(self.picture, 0)))
        if title == "Compare":
            expect(page.locator(".tile b").first).to_have_text(self.picture)
            error = self.expected(init="random").rmse
            expect(page.locator(".tile").nth(1)).to_have_text(f"K-means RMSE {error:.2f}")
            return
        if title == "Segment" and self.picture in SAMPLES:
            expect(page.get_by_role("radio", name=self.picture)).to_be_checked()
        else:
            expect(page.get_by_role("combobox", name="Picture")).to_have_value(self.picture)
        expect(page.get_by_role("combobox", name="Start")).to_have_value(self.start)
        if title == "Segment":
            expect(page.locator(".st-key-start [aria-checked=true] strong")).to_have_text(
                self.start
            )
            expect(shown_error(page)).to_have_text(f"{self.expected().rmse:.2f}")
            self.check_download()
        elif title == "Tune":
            expect(page.locator(".st-key-thumbnails [kind=primary]")).to_contain_text(
                f"k = {self.k}"
            )
        else:
            expect(page.locator(".sentence")).to_contain_text(
                f"The {self.expected().included:,} pixels"
            )
            expect(page.locator(".sentence")).to_contain_text(f"just {self.k}")


@pytest.mark.parametrize("seed", range(int(os.environ.get("KSEG_WALKS", 1))))
def test_controls_address_result_and_downloads_agree(visit, line, seed):
    walk = Walk(visit("?sample=fig", at=line.address), line, seed)
    moves = [*Walk.MOVES, Walk.back, Walk.reload, *walk.dice.choices(Walk.MOVES, k=3)]
    walk.dice.shuffle(moves)
    for move in moves:
        print(move.__name__)
        move(walk)
        walk.check()


def test_work_outlives_a_lost_session_and_is_in_no_address(visit):
    page = visit("compare")
    upload(page, {"mine.png": encoded(blobs(0))})
    page.get_by_role("button", name="The published comparison").click()
    settle(page)
    before = page.get_by_test_id("stMain").locator("li").all_inner_texts()
    assert "mine.png" in before[0]
    another_tab(page, "compare?sample=coffee&k=2")
    page.reload()
    settle(page)
    assert page.get_by_test_id("stMain").locator("li").all_inner_texts() == before
    stranger = visit(page.url.split("/", 3)[3])
    assert "mine.png" not in stranger.locator("body").inner_text()
