"""Compare models on every curve of a table, a chunk at a time."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from halfmax.analyses.comparison import Comparison, compare
from halfmax.errors import InputError
from halfmax.files import Curves, read_curves
from halfmax.inference.noise import BINOMIAL, CONSTANT, has_trials, is_counts, noise_named
from halfmax.parallel import Client, map_chunks, thread_count
from halfmax.screen.analysis import Analysis, Chunk, chunk_of, chunk_rows, named


def read_for_all(source: object, reading: Mapping[str, Any], candidates: Mapping[str, Analysis]) -> Curves:
    """Likelihoods can be compared only if all of them take the responses for the same thing."""
    noises = [analysis.options.get("noise") for analysis in candidates.values()]
    named = [noise_named(noise) for noise in noises if noise is not None]
    strictest = next(filter(is_counts, named), named[0] if None not in noises else None)
    curves = read_curves(source, **{**reading, "noise": strictest})
    default = CONSTANT if curves.trials is None else BINOMIAL
    named += [default] * (None in noises)
    for other in (
        own for own in named if (is_counts(own), has_trials(own)) != (is_counts(named[0]), has_trials(named[0]))
    ):
        raise InputError(
            f"{named[0]} and {other} noise describe different kinds of response, so they cannot be ranked. Give all "
            "the models noises of one kind."
        )
    for analysis in candidates.values():
        analysis.check_suits(curves)
    return curves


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
    """A row for each curve and model."""
    return stacked(partial(_answer, candidates), curves, threads, client, advance)


def stacked(
    work: Callable[[Chunk], tuple[np.ndarray, pl.DataFrame]],
    curves: Curves,
    threads: int | None,
    client: Client | None,
    advance: Callable[[int], None],
) -> pl.DataFrame:
    """The chunks' frames, in the order of the input. With a frame, `work` gives the curve that each row belongs to."""
    groups, rows, frames = chunk_rows(curves), [], []
    answers = map_chunks(work, (chunk_of(curves, own) for own in groups), thread_count(threads), client)
    for group, (own, frame) in zip(groups, answers, strict=True):
        rows.append(own)
        frames.append(frame)
        advance(len(group))
    return pl.concat(frames)[np.argsort(np.concatenate(rows), kind="stable")]
