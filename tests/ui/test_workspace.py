"""The dashboard's state, with no browser and no Streamlit."""

import pytest

import kseg
from drawings import blobs, encoded, flag
from kseg.studies import published
from kseg.ui import cache, choices, link, teaching
from kseg.ui.shelf import Allowance, Shelf
from kseg.ui.visitors import Visitors
from kseg.ui.workspace import Own, Workspace

CROP = (0.0, 0.0, 0.5, 1.0)


def opened(page, **query):
    space = Workspace(page=page)
    assert link.follow(space, query) == []
    return space


def click(space, *places):
    for place in places:
        teaching.prepare(space).pick(place)
    return teaching.prepare(space).lanes[""]


def test_what_belongs_to_a_picture_stays_with_it_until_a_reset():
    space = opened("segment", crop="0,0,0.5,1", background="ffffff", init="ff0000,0000ff", ra="1")
    space.keep(probe=(0.5, 0.5))
    before = space.settings
    space.upload("mine.png", encoded(flag()))
    assert (space.settings, space.own) == (kseg.Settings(k=2, ra=1), Own())
    space.choose("fig")
    assert (space.settings, space.own.probe) == (before, (0.5, 0.5))
    space.page = "measure"
    assert space.settings == kseg.Settings(k=2, ra=1)
    space.page = "segment"
    space.reset()
    assert (space.settings, space.own, space.can_reset) == (kseg.Settings(), Own(), False)
    space.keep(crop=(0, 0, 1, 0.5))
    assert space.can_reset


@pytest.mark.parametrize("choice", choices.ALL, ids=lambda choice: choice.key)
def test_every_choice_survives_its_link(choice):
    for value in choice.options.values():
        space = opened(choice.page, k="5", crop="0,0,0.5,1")
        space[choice] = [value] if isinstance(choice.default, tuple) else value
        again = opened(choice.page, **link.query_of(space, choice.page))
        assert (again[choice], again.settings) == (space[choice], space.settings)


def test_the_published_comparison_is_a_link_with_no_upload_in_it():
    space = opened("compare", crop="0,0,0.5,1", methods="em")
    space.repeat_the_study()
    again = opened("compare", **link.query_of(space, "compare"))
    assert again.in_comparison == ["fig", "meadow", "brushes"]
    assert {again.settings_of(key) for key in again.in_comparison} == {published.SETTINGS}
    space.upload_to_compare("mine.png", encoded(flag()))
    assert link.query_of(space, "compare") == link.query_of(again, "compare")


def test_a_link_brings_nothing_old_along():
    space = opened("steps", k="4", view="place")
    click(space, (0.5, 0.5))
    space.keep(probe=(0.1, 0.1))
    link.follow(space, {"k": "4", "view": "place"})
    assert space.own == Own()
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
    teaching.prepare(space).undo()
    (frame,) = click(space)
    assert (frame.title, frame.spots) == ("Place start 2 of 2", places[:1])


def test_a_pixel_that_is_left_out_cannot_be_picked():
    space = opened("steps", k="2", view="place", crop="0,0,0.5,1")
    assert click(space, (0.8, 0.5))[0].title == "Place start 1 of 2"
    assert "left out" in space.problems[0]


def test_an_unlucky_start_is_one_that_loses():
    space = opened("steps", **teaching.UNLUCKY_CASE)
    assert teaching.prepare(space).find_unlucky_seed()
    assert "levels more error" in next(iter(teaching.prepare(space).lanes.values()))[-1].title
    space.upload("flag.png", encoded(flag()))
    assert not teaching.prepare(space).find_unlucky_seed()


def test_all_visitors_share_one_allowance():
    first, second = encoded(blobs(0)), encoded(blobs(1))
    allowance = Allowance(len(first) + len(second) - 1)
    one, other = Workspace(Shelf(allowance)), Workspace(Shelf(allowance))
    one.upload("a.png", first)
    one.upload("again.png", first)
    for upload in (
        other.upload,
        other.upload_to_compare,
        lambda *file: other.upload_to_batch([file]),
    ):
        upload("b.png", second)
        assert "The server is full" in other.problems.pop()
    assert (one.problems, other.chosen, other.shelf.batch) == ([], "fig", [])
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
    key = tab.space.chosen
    wait(9000)
    connected.clear()
    wait(1799)
    assert closed == ["one"]
    again, is_reloaded = visitors.arrive("two", [tab.key], "segment", {})
    assert is_reloaded and again.space.item.name == "mine.png"
    stranger, _ = visitors.arrive("three", ["made up"], "segment", {})
    assert stranger.key != "made up" and not stranger.space.shelf.uploads
    wait(1800)
    assert tab.space.shelf.size
    wait(1)
    assert not tab.space.shelf.size
    assert cache.STORE.get((key, "scene", kseg.Settings().scene_key), lambda: None) is None
