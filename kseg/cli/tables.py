"""Writing a run's spreadsheets so that kseg can always tell its own from an edited one.

The journal gets a table's digest before the table is written. Wherever a run is killed, the file
on disk is then one that the journal knows, unless somebody has changed it.
"""

import hashlib
from pathlib import Path

from kseg.cli.journal import Journal
from kseg.support.files import append_whole, file_digest, write_whole, writing


class TableFile:
    """A spreadsheet that is written whole. `digest` is that of the file as the run found it."""

    def __init__(self, path: Path, digest: str | None, journal: Journal, overwrite: bool) -> None:
        self.path, self._journal, self._overwrite = path, journal, overwrite
        self._expected = [digest] if digest else []  # the digests that the file may have now

    def _expect(self, digests: list[str]) -> None:
        self._expected = digests
        self._journal.add({"digests": digests})

    def write(self, data: bytes) -> None:
        """Replace the file, unless it was edited while the run went on."""
        old, new = file_digest(self.path), hashlib.sha256(data).hexdigest()
        if old == new:
            return
        if old and old not in self._expected and not self._overwrite:
            raise ValueError(
                f"{self.path} was changed while kseg ran; move it away and run the command again"
            )
        with writing(self.path):
            self._expect([*self._expected, new])
            write_whole(self.path, data)
            self._expect([new])


class GrowingTable(TableFile):
    """The table of pictures, which also grows a row at a time."""

    def _expect(self, digests: list[str]) -> None:
        self._expected = digests
        self._journal.add({"growing": digests})

    def write(self, data: bytes) -> None:
        """Replace the file, and keep its hash and length for `append`."""
        super().write(data)
        self._hash, self._size = hashlib.sha256(data), len(data)

    def can_append(self) -> bool:
        """After `write`: whether the file is still as long as it was left."""
        return self.path.is_file() and self.path.stat().st_size == self._size

    def append(self, data: bytes) -> None:
        """Add to what `write` wrote."""
        self._hash.update(data)
        self._expect([*self._expected, self._hash.hexdigest()])
        self._size = append_whole(self.path, data)
        self._expect([self._hash.hexdigest()])
