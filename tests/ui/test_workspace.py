"""The dashboard's state, with no browser and no Streamlit."""

import numpy as np
import pytest

import kseg
from drawings import blobs, encoded, flag
from kseg.project import actions
from kseg.segmentation.models.model_file import model_json
from kseg.studies import published
from kseg.ui import cache, choices, lesson_page, link, upload_store
from kseg.ui.measure.evaluation import Evaluation
from kseg.ui.upload_store import Allowance, UploadStore
from kseg.ui.visitors import Visitors
from kseg.ui.workspace import PictureChoices, Workspace

CROP = (0.0, 0.0, 0.5, 1.0)


def opened(page, **query):
    space = Workspace(page=page)
    assert link.follow(space, query) == []
    return space


def click(space, *places):
    for place in places:
        lesson_page.prepare(space).pick(place)
    return lesson_page.prepare(space).lanes[""]


def holds(owner):
    return any(key[0] == owner for key in [*cache.STORE._entries, *cache._DECODED._entries])


def test_what_belongs_to_a_picture_stays_with_it_until_a_reset():
    space = opened("segment", crop="0,0,0.5,1", background="ffffff", init="ff0000,0000ff", ra="1")
    space.keep(probe=(0.5, 0.5))
    before = space.settings
    space.upload("mine.png", encoded(flag()))
    assert (space.settings, space.own) == (kseg.Settings(k=2, ra=1), PictureChoices())
    space.choose("fig")
    assert (space.settings, space.own.probe) == (before, (0.5, 0.5))
    space.page = "measure"
    assert space.settings == kseg.Settings()
    space.page = "segment"
    space.reset()
    assert (space.settings, space.own, space.can_reset) == (
        kseg.Settings(),
        PictureChoices(),
        False,
    )
    space.keep(crop=(0, 0, 1, 0.5))
    assert space.can_reset


@pytest.mark.parametrize("choice", choices.ALL, ids=lambda choice: choice.key)
def test_every_choice_survives_its_link(choice):
    for value in choice.options.values():
        space = opened(choice.page, k="5", crop="0,0,0.5,1")
        space[choice] = [value] if isinstance(choice.default, tuple) else value
        again = opened(choice.page, **link.query_of(space, choice.page))
        assert again[choice] == space[choice]
        assert again.settings == (kseg.Settings() if choice.page == "measure" else space.settings)


def test_the_published_comparison_is_a_link_with_no_upload_in_it():
    space = opened("compare", crop="0,0,0.5,1", methods="em")
    space.repeat_the_study()
    again = opened("compare", **link.query_of(space, "compare"))
    assert again.in_comparison == ["fig", "meadow", "brushes"]
    assert {again.settings_of(key) for key in again.in_comparison} == {published.SETTINGS}
    space.upload_to_compare([("mine.png", encoded(flag()))])
    assert link.query_of(space, "compare") == link.query_of(again, "compare")


def test_a_link_brings_nothing_old_along():
    space = opened("steps", k="4", view="place")
    click(space, (0.5, 0.5))
    space.keep(probe=(0.1, 0.1))
    link.follow(space, {"k": "4", "view": "place"})
    assert space.own == PictureChoices()
    space.page = "compare"
    link.follow(space, {"with": "coffee", "methods": "em", "tab": "centres"})
    link.follow(space, {"sample": "fig"})
    assert link.query_of(space, "compare") == {"sample": "fig"}


def test_placed_starts_keep_their_places_and_can_be_undone():
    space, places = opened("steps", sample="coffee", k="4", view="place"), [(0.1, 0.9), (0.5, 0.3)]
    assert click(space, places[0], *places, (0.9, 0.1))[0].title == "Place start 4 of 4"
    space.change(k=2)
    assert all(frame.spots == places for frame in click(space))
    assert space.settings.init == tuple(
        cache.picture(space.item).reduced(560).color_at(*at) for at in places
    )
    lesson_page.prepare(space).undo()
    (frame,) = click(space)
    assert (frame.title, frame.spots) == ("Place start 2 of 2", places[:1])


def test_a_pixel_that_is_left_out_cannot_be_picked():
    space = opened("steps", k="2", view="place", crop="0,0,0.5,1")
    assert click(space, (0.8, 0.5))[0].title == "Place start 1 of 2"
    assert "left out" in space.problems[0]


def test_an_unlucky_start_is_one_that_loses():
    space = opened("steps", **lesson_page.UNLUCKY_CASE)
    assert lesson_page.prepare(space).find_unlucky_seed()
    assert "levels more error" in next(iter(lesson_page.prepare(space).lanes.values()))[-1].title
    space.upload("flag.png", encoded(flag()))
    assert not lesson_page.prepare(space).find_unlucky_seed()


def test_all_visitors_share_one_allowance():
    first, second = encoded(blobs(0)), encoded(blobs(1))
    allowance = Allowance(len(first) + len(second) - 1)
    one, other = Workspace(UploadStore(allowance)), Workspace(UploadStore(allowance))
    one.upload("a.png", first)
    one.upload("again.png", first)
    for upload in (
        other.upload,
        lambda *file: other.upload_to_compare([file]),
        lambda *file: other.upload_to_batch([file]),
    ):
        upload("b.png", second)
        assert "The server is full" in other.problems.pop()
    assert (one.problems, other.chosen, other.store.project.is_sample) == ([], "fig", True)
    one.remove(one.chosen)
    other.upload("b.png", second)
    assert (one.chosen, other.item.name) == ("fig", "b.png")


def test_work_is_kept_for_its_time_after_the_last_connection_and_then_freed():
    now, connected, closed = [0], {"one"}, []
    visitors = Visitors(1800, connected.__contains__, closed.append, lambda: now[0])

    def wait(seconds):
        now[0] += seconds
        visitors.sweep()

    tab, _ = visitors.arrive("one", [], "segment", {})
    tab.space.page = "segment"
    tab.space.upload("mine.png", encoded(flag()))
    wait(9000)
    connected.clear()
    wait(1799)
    assert closed == ["one"]
    again, is_reloaded = visitors.arrive("two", [tab.key], "segment", {})
    assert is_reloaded and again.space.item.name == "mine.png"
    stranger, _ = visitors.arrive("three", ["made up"], "segment", {})
    assert stranger.key != "made up" and not stranger.space.store.uploads
    wait(1800)
    assert tab.space.store.size and holds(tab.space.store.owner)
    wait(1)
    assert not tab.space.store.size
    assert not holds(tab.space.store.owner)


def test_no_upload_makes_way_for_another(monkeypatch):
    monkeypatch.setattr(upload_store, "MOST_UPLOADS", 8)
    space, names = Workspace(), [f"{number}.png" for number in range(9)]
    for name in names:
        space.upload(name, encoded(flag()) + name.encode())
    assert sorted(item.name for item in space.store.uploads.values()) == names[:8]
    (problem,) = space.problems
    assert problem.startswith("8.png: kseg keeps up to 8 of your pictures")


def test_an_uploads_address_has_nothing_that_belongs_to_its_picture():
    space = opened("segment", k="2")
    space.upload("mine.png", encoded(flag()))
    theirs = {"crop": "0,0,0.5,1", "background": "ffffff", "init": "ff0000,0000ff"}
    link.follow(space, theirs | {"paint": "riso", "swatches": "-,00ff00", "keep": "0.5,0.5"})
    assert (space.settings.crop, space.own.making.paint) == (CROP, "riso")
    assert link.query_of(space, "segment") == {"k": "2", "view": "poster"}


def test_the_published_comparison_keeps_every_chosen_picture():
    space = opened("compare")
    for number in range(5):
        space.upload_to_compare([(f"{number}.png", encoded(blobs(number)))])
    chosen = space.in_comparison
    space.repeat_the_study()
    assert space.in_comparison == chosen and len(chosen) == 5


def test_truth_files_go_to_the_pictures_of_their_names():
    def truths():
        pictures = space.store.pictures
        return {pictures[key].name: truth.name for key, truth in space.store.truths.items()}

    space, truth = opened("compare"), encoded(flag())
    space.upload_to_compare([("a.png", encoded(flag()))])
    space.upload_truths([("drawn.png", truth)])
    space.upload_truths([("b_gt.png", truth)])
    assert truths() == {"a.png": "drawn.png"}
    assert "No compared picture has the name of b_gt.png" in space.problems.pop()
    space.upload_to_compare([("b.png", encoded(flag()[::-1]))])
    space.compare([*space.in_comparison, "coffee"])
    blank = encoded(np.zeros(cache.picture(space.store.pictures["coffee"]).size[::-1], np.uint8))
    space.upload_truths([("b_gt.png", truth), ("coffee.png", blank)])
    assert truths() == {"a.png": "drawn.png", "b.png": "b_gt.png", "Coffee": "coffee.png"}
    assert space.problems == space.notices == []
    space.upload_truths([("a_mask.png", encoded(flag()[::-1]))])
    assert space.notices == ["a_mask.png replaces drawn.png as the ground truth of a.png."]
    space.upload_truths([("b_mask.png", truth), ("b_truth.png", truth)])
    assert "b.png" in space.problems.pop() and truths()["b.png"] == "b_gt.png"


@pytest.mark.parametrize("how", ["asked", "expired"])
def test_a_forgotten_visitor_leaves_nothing_even_among_the_samples(how):
    now, closed = [0], []
    visitors = Visitors(1800, lambda session: False, closed.append, lambda: now[0])
    tab, _ = visitors.arrive("one", [], "measure", {})
    visitors.arrive("two", [key := tab.key], "segment", {})
    space, marks = tab.space, np.tile(np.int8([0, 1]).repeat(40), (48, 1))
    space.page = "measure"
    cache.STORE.get(shared := ("", how), lambda: "another visitor's")
    before = set(cache.STORE._entries)
    space.upload("mine.png", encoded(flag()))
    space.upload_truths([("mine.png", encoded(flag()))])
    taught = kseg.teach([(flag(), marks)], ["left", "right"], features="color")
    space.open_model("m.json", model_json(taught))
    space.act("Go on", actions.going_on)
    assert (context := Evaluation(space.store)).project.is_sample and len(
        context.teacher.examples
    ) == 1
    assert len(context.measurements) == 8
    if how == "asked":
        visitors.forget(tab)
        assert closed == ["two"]
    else:
        now[0] = 1801
        visitors.sweep()
    assert shared in cache.STORE._entries
    kept = {key[1].__name__ for key in set(cache.STORE._entries) - before if callable(key[1])}
    assert kept <= {"_refusals", "_shared_levels"}  # which depend on the sample alone
    assert vars(space.store) == vars(UploadStore(owner=space.store.owner))
    assert visitors.arrive("three", [key], "segment", {})[0].key != key


def test_undo_takes_back_a_drag_before_it_takes_back_a_start():
    space = Workspace(page="steps")
    link.follow(space, {"data": "blobs", "k": "2", "view": "place"})
    for at in (0.2, 0.2), (0.8, 0.8):
        lesson_page.prepare(space).pick(at)
    placed = space.settings.init
    lesson_page.prepare(space).move(1, (0.4, 0.6))
    assert space.settings.init == (placed[0], (102, 102, 0))
    lesson_page.prepare(space).undo()
    assert space.settings.init == placed
    lesson_page.prepare(space).undo()
    assert len(space.own.starts) == 1


def test_a_link_to_compare_keeps_the_uploads_that_it_cannot_name():
    space = opened("compare")
    space.upload_to_compare([(f"{n}.png", encoded(blobs(n))) for n in range(3)])
    link.follow(space, {"k": "4"})
    assert len(space.in_comparison) == 3
