"""Keeping each visitor's work between connections, and letting it go on time.

A visitor is a browser, known by a secret key in a cookie. Each connection of one of its tabs is a
session, with a workspace of its own.
"""

import secrets
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from kseg.ui import cache, link
from kseg.ui.shelf import Shelf
from kseg.ui.workspace import Workspace

# Until then a dropped connection can resume. After it, a new session takes up the workspace.
_RESUMABLE_SECONDS = 120


@dataclass(eq=False)
class Tab:
    key: str  # the visitor's
    space: Workspace
    used: float
    connected: float  # when it was last known to be
    session: str | None  # None once that has been closed


@dataclass
class Visitors:
    keep_seconds: float
    is_connected: Callable[[str], bool]
    close_session: Callable[[str], None]
    clock: Callable[[], float] = time.monotonic
    _tabs: list[Tab] = field(default_factory=list)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def arrive(
        self, session: str, keys: Iterable[str], page: str, query: link.Query
    ) -> tuple[Tab, bool]:
        """The tab for a new session, and whether it is an earlier one reloaded.

        A key that this server did not give out is never taken up.
        """
        keys, now = set(keys), self.clock()

        def is_reloaded(tab: Tab) -> bool:
            return tab.space.page == page and link.query_of(tab.space, page) == query

        with self._lock:
            own = [tab for tab in self._tabs if tab.key in keys]
            old = max(own, key=lambda tab: (is_reloaded(tab), tab.used), default=None)
            key, space = (
                (old.key, old.space.copy())
                if old
                else (secrets.token_urlsafe(), Workspace(Shelf()))
            )
            self._tabs.append(tab := Tab(key, space, now, now, session))
        return tab, bool(old and is_reloaded(old))

    def use(self, tab: Tab) -> None:
        tab.used = tab.connected = self.clock()

    def sweep(self) -> None:
        """Forget tabs that have been gone too long, and a visitor's files with their last tab."""
        now = self.clock()
        with self._lock:
            for tab in self._tabs:
                if tab.session and self.is_connected(tab.session):
                    tab.connected = now
                elif tab.session and now - tab.connected > min(
                    _RESUMABLE_SECONDS, self.keep_seconds
                ):
                    self.close_session(tab.session)
                    tab.session = None
            shelves = {tab.space.shelf for tab in self._tabs}
            self._tabs = [tab for tab in self._tabs if now - tab.connected <= self.keep_seconds]
            shelves -= {tab.space.shelf for tab in self._tabs}
        for shelf in shelves:
            shelf.clear()
            cache.forget(shelf.owner)

    def sweep_forever(self) -> None:
        while True:
            time.sleep(min(10, self.keep_seconds / 4))
            self.sweep()
