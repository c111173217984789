"""Undo and redo."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from kseg.project.project import Project

MOST_STEPS = 500


class Step(NamedTuple):
    """What was done, and the project on the far side of it from the present."""

    title: str
    project: Project


@dataclass(frozen=True)
class History:
    """Projects share their pictures and strokes, so a step costs little memory."""

    present: Project
    past: tuple[Step, ...] = ()  # the latest last
    future: tuple[Step, ...] = ()  # the nearest last

    def after(self, title: str, project: Project) -> "History":
        """An action that changes nothing takes no step."""
        if project == self.present:
            return self
        return History(project, (*self.past, Step(title, self.present))[-MOST_STEPS:])

    def undone(self) -> "History":
        """One step back, if there is one."""
        if not self.past:
            return self
        title, project = self.past[-1]
        return History(project, self.past[:-1], (*self.future, Step(title, self.present)))

    def redone(self) -> "History":
        """One step forward, if there is one."""
        mirrored = History(self.present, self.future, self.past).undone()
        return History(mirrored.present, mirrored.future, mirrored.past)

    @property
    def size(self) -> int:
        """The bytes of all the files that it holds, also those that only undo would bring back."""
        projects = self.present, *(step.project for step in (*self.past, *self.future))
        versions = {id(project.contents): project.contents for project in projects}
        files = {id(data): data for contents in versions.values() for data in contents.values()}
        return sum(len(data) for data in files.values() if isinstance(data, bytes))

    def within(self, size: float) -> "History":
        """Without as many of the oldest steps as it takes to hold no more bytes than that."""
        history = self
        while history.past and history.size > size:
            oldest = history.past[0].project.contents
            past = [step for step in history.past if step.project.contents is not oldest]
            history = replace(history, past=tuple(past))
        return history
