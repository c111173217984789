"""Keeping each visitor's work between connections, and letting it go on time.

A visitor is a browser, known by a secret key that it keeps. Each connection of one of its tabs is a
session, with a workspace of its own.
"""

import secrets
import threading
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from kseg.ui import cache, link
from kseg.ui.upload_store import UploadStore
from kseg.ui.workspace import Workspace

# Until then a dropped connection can resume. After it, a new session takes up the workspace.
_RESUMABLE_SECONDS = 120
FORGOTTEN = "kseg has forgotten your pictures and all your work."


@dataclass(eq=False)
class Tab:
    key: str  # the visitor's
    space: Workspace
    used: float
    connected: float  # when it was last known to be
    session: str | None  # None once that has been closed
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    is_forgotten: bool = False


@dataclass
class Visitors:
    keep_seconds: float
    is_connected: Callable[[str], bool]
    close_session: Callable[[str], None]
    clock: Callable[[], float] = time.monotonic
    _tabs: list[Tab] = field(default_factory=list)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def _tabs_of(self, keys: Collection[str]) -> list[Tab]:
        return [tab for tab in self._tabs if tab.key in keys and not tab.is_forgotten]

    @property
    def connected(self) -> int:
        """How many tabs are."""
        with self._lock:
            return sum(bool(tab.session and self.is_connected(tab.session)) for tab in self._tabs)

    def arrive(
        self,
        session: str,
        keys: Collection[str],
        page: str,
        query: link.Query,
        tab_id: str | None = None,
    ) -> tuple[Tab, bool]:
        """The tab for a new session, and whether it is an earlier one reloaded.

        It goes on from the tab with that id, or else from the visitor's likeliest.
        A key that this server did not give out is never taken up.
        """
        now = self.clock()

        def is_reloaded(tab: Tab) -> bool:
            return tab.space.page == page and link.query_of(tab.space, page) == query

        with self._lock:
            old = max(
                self._tabs_of(keys),
                key=lambda tab: (tab.id == tab_id, is_reloaded(tab), tab.used),
                default=None,
            )
            key, space = (
                (old.key, old.space.copy())
                if old
                else (secrets.token_urlsafe(), Workspace(UploadStore()))
            )
            self._tabs.append(tab := Tab(key, space, now, now, session))
        return tab, bool(old and is_reloaded(old))

    def use(self, tab: Tab) -> None:
        tab.used = tab.connected = self.clock()

    def forget(self, asking: Tab) -> None:
        """Drop all of a visitor's work. The asking tab gets the key with which to start anew."""
        now, new_key = self.clock(), secrets.token_urlsafe()
        with self._lock:
            for tab in self._tabs_of([asking.key]):
                tab.is_forgotten = True
                if tab is not asking:
                    self._close(tab)
            asking.key = new_key
            # So that the tabs, which all load again at once, are still one visitor.
            blank = Workspace(UploadStore(), notices=[FORGOTTEN])
            self._tabs.append(Tab(new_key, blank, now, now, None, asking.id))
        _release(asking.space.store)

    def _close(self, tab: Tab) -> None:
        if tab.session:
            self.close_session(tab.session)
        tab.session = None

    def sweep(self) -> None:
        """Drop tabs that have been gone too long, and a visitor's files with their last tab."""
        now = self.clock()
        with self._lock:
            kept = []
            for tab in self._tabs:
                if tab.session and self.is_connected(tab.session):
                    tab.connected = now
                gone = now - tab.connected
                limit = 0 if tab.is_forgotten else self.keep_seconds
                if gone > min(_RESUMABLE_SECONDS, limit):
                    self._close(tab)
                if gone <= limit:
                    kept.append(tab)
            stores = {tab.space.store for tab in self._tabs} - {tab.space.store for tab in kept}
            self._tabs = kept
        for store in stores:
            _release(store)

    def sweep_forever(self) -> None:
        while True:
            time.sleep(min(10, self.keep_seconds / 4))
            self.sweep()


def _release(store: UploadStore) -> None:
    store.clear()
    cache.forget(store.owner)
