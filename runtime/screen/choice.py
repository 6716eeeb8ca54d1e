"""Compare models on every curve of a table, a chunk at a time."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import polars as pl

from halfmax.assess.comparison import Comparison, compare
from halfmax.files import Curves
from halfmax.inference.parallel import Client, map_chunks, thread_count
from halfmax.screen.analysis import Analysis, Chunk, chunk_of, chunk_rows, named


def compare_one(curves: Curves, candidates: Mapping[str, Analysis]) -> Comparison:
    chunk = chunk_of(curves, chunk_rows(curves)[0])
    return compare({name: analysis.fit(chunk)[0] for name, analysis in candidates.items()})


def _answer(candidates: Mapping[str, Analysis], chunk: Chunk) -> tuple[np.ndarray, pl.DataFrame]:
    frame = compare({name: analysis.fit(chunk) for name, analysis in candidates.items()}).to_frame()
    own = frame["curve"].to_numpy()
    return chunk.batch.rows[own], named(chunk.keys[own], frame.drop("curve"))


def compare_screen(
    curves: Curves,
    candidates: Mapping[str, Analysis],
    threads: int | None,
    client: Client | None,
    advance: Callable[[int], None],
) -> pl.DataFrame:
    """A row for each curve and model, in the order of the input."""
    chunks, rows, frames = (chunk_of(curves, own) for own in chunk_rows(curves)), [], []
    for own, frame in map_chunks(partial(_answer, candidates), chunks, thread_count(threads), client):
        rows.append(own)
        frames.append(frame)
        advance(frame.height // len(candidates))
    return pl.concat(frames)[np.argsort(np.concatenate(rows), kind="stable")]
