"""What every step of Measure works from: the project's results, and this tab's place in it."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from itertools import count
from typing import Any, Concatenate, ParamSpec

import streamlit as st

from kseg.measuring.items import Item
from kseg.project.project import Project
from kseg.ui import choices, widgets
from kseg.ui.measure.evaluation import Evaluation
from kseg.ui.workspace import Workspace

P = ParamSpec("P")

_STOPPED = "stopped"  # a key of `Workspace.local_state`


class MeasureContext(Evaluation):
    """Made afresh for each rerun."""

    def __init__(self, space: Workspace) -> None:
        super().__init__(space.store, self._progress)
        self.space = space
        self._bars = count()

    def _progress(self, text: str) -> AbstractContextManager[Callable[[float], None]]:
        def stop() -> None:
            self.space.local_state[_STOPPED] = self._situation

        return widgets.progress(text, stop, f"stop {next(self._bars)}")

    @property
    def _situation(self) -> tuple[Project, str]:
        return self.space.store.project, self.space[choices.STEP]

    @property
    def is_stopped(self) -> bool:
        """Whether Stop was pressed, and neither the project nor the step has changed since."""
        if self.space.local_state.get(_STOPPED) != self._situation:
            self.go_on()
        return _STOPPED in self.space.local_state

    def go_on(self) -> None:
        """After Stop."""
        self.space.local_state.pop(_STOPPED, None)

    def do(
        self,
        title: str,
        action: Callable[Concatenate[Project, P], Project],
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> None:
        """Act, with a `title` for Undo to show. It is on the latest project, not the one shown."""
        self.space.act(title, lambda project: action(project, *args, **kwargs))

    def callback(
        self, title: str, action: Callable[..., Project], *args: Any
    ) -> Callable[[Any], None]:
        """A control's callback: `do`, with the control's value as the action's last argument."""
        return lambda value: self.do(title, action, *args, value)

    def button(self, label: str, action: Callable[[Project], Project], **options: Any) -> None:
        """A button that acts, with its label for Undo to show."""
        st.button(label, on_click=self.space.act, args=(label, action), **options)

    def latest(self) -> Evaluation:
        """For downloads, as another tab may have changed the project since this one was drawn."""
        return Evaluation(self.space.store)

    @property
    def item(self) -> Item:
        """The picture that is being painted or looked at."""
        self.require_pictures()
        readable, name = self.images.readable, self.space.local_state.get("shown picture")
        return next((item for item in readable if item.name == name), readable[0])

    def turn_to(self, name: str) -> None:
        """Make that picture the `item`."""
        self.space.local_state["shown picture"] = name

    def go_to(self, step: str, view: str | None = None) -> None:
        """Open a step, and under Check perhaps one of its views."""
        self.space[choices.STEP] = step
        if view:
            self.space[choices.CHECK_VIEW] = view

    def enlarge(self, name: str) -> None:
        """Show that picture under Check."""
        self.turn_to(name)
        self.go_to(choices.CHECK, choices.ONE)

    def next_button(self, step: str) -> None:
        """The button to the next step."""
        label = f"Next: {step.split()[-1].lower()}"
        st.button(label, on_click=self.go_to, args=(step,), type="primary")

    def file_name(self, name: str) -> str:
        """For a download. The sample's files say that they are."""
        return f"kseg-sample-{name}" if self.project.is_sample else f"kseg-{name}"
