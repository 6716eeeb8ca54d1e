"""A screen's drafted rows, which wait until every curve's tests are known."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
import polars.selectors as cs

from halfmax.files.atomic import check_writable
from halfmax.files.numbers import Indices
from halfmax.present.table import ROWS_AT_ONCE


@contextmanager
def waiting_room(curves: int, out: Path | None) -> Iterator[Path | None]:
    """A folder for a large screen's drafts. It is beside the output, since the system's own may be in memory."""
    if curves <= ROWS_AT_ONCE:
        yield None
        return
    with TemporaryDirectory(prefix=".halfmax-", dir=out and check_writable(out).parent) as folder:
        yield Path(folder)


class Drafts:
    """Chunks come in any order. With a `folder` they wait there, and only their tests stay in memory."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder, self.has_valid = folder, False
        self.visited: list[Any] = []  # what a caller's `visit` gave for each chunk
        self._rows: list[Indices] = []
        self._frames: list[pl.DataFrame] = []

    def add(self, rows: Indices, frame: pl.DataFrame) -> None:
        """`rows` are ascending."""
        if self.folder:
            (self.folder / str(len(self._rows))).write_bytes(frame.write_ipc(None).getvalue())
        self._rows.append(rows)
        self._frames.append(frame.select(cs.by_name("tests", require_all=False)) if self.folder else frame)

    def _in_order(self, frames: list[pl.DataFrame], rows: list[Indices]) -> pl.DataFrame:
        table, order = pl.concat(frames), np.concatenate(rows)
        return table[np.argsort(order)] if table.width and np.any(order[1:] < order[:-1]) else table

    def in_memory(self) -> pl.DataFrame:
        """All the rows, in the order of the input."""
        return self._in_order(self._frames, self._rows)

    def between(self, first: int, stop: int) -> pl.DataFrame:
        """Those rows of the input, whole."""

        def pieces() -> Iterator[tuple[pl.DataFrame, Indices]]:
            for chunk, rows in enumerate(self._rows):
                low, high = rows.searchsorted([first, stop]).tolist()
                if low < high:
                    frame = pl.read_ipc((self.folder / str(chunk)).read_bytes()) if self.folder else self._frames[chunk]
                    yield frame[low:high], rows[low:high]

        frames, rows = zip(*pieces(), strict=True)
        return self._in_order(list(frames), list(rows))
