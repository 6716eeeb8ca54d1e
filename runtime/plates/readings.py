"""Each well's signal, chosen from the channels that were read, less its reference reading."""

import re

import numpy as np
import polars as pl

from halfmax.errors import InputError
from halfmax.files import Numbers, Table, parse_numbers
from halfmax.files.names import fold
from halfmax.files.table import listed
from halfmax.plates.grids import Block

SIGNAL_NAMES = ("od", "absorbance", "abs", "response", "reading", "value", "fluorescence", "rfu", "luminescence", "rlu")


def values_and_texts(cells: pl.Series, parsed: Numbers) -> pl.DataFrame:
    """`value` is a finite number or null, and `text` is what stood there if it was something else."""
    odd = np.isinf(parsed.values)
    odd[parsed.unreadable] = True
    value = pl.Series(np.where(odd, np.nan, parsed.values), nan_to_null=True)
    return pl.select(value=value, text=pl.when(pl.Series(odd)).then(cells.cast(pl.String).str.slice(0, 60)))


def _less(signal: pl.DataFrame, reference: pl.DataFrame) -> pl.DataFrame:
    text = pl.col("text").fill_null(reference["text"] + " as its reference")
    return signal.with_columns(pl.col("value") - reference["value"], text)


def from_columns(table: Table, signal: str | None, reference: str | None) -> tuple[pl.DataFrame, list[str]]:
    """The `value` and `text` of each row of a long table, and the columns that they come from."""
    chosen = table.column("signal", signal, SIGNAL_NAMES)
    values = values_and_texts(table.frame[chosen], table.parse(chosen))
    if reference is None:
        return values, [chosen]
    other = table.column("reference", reference)
    _check_distinct(chosen, other)
    return _less(values, values_and_texts(table.frame[other], table.parse(other))), [chosen, other]


def from_blocks(blocks: list[Block], name: str, decimal: str | None) -> pl.DataFrame:
    """Grids as channels, which are called "1", "2" and so on, followed by their titles."""
    rows = [
        (well, f"{number}: {block.title}".rstrip(": "), cell)
        for number, block in enumerate(blocks, 1)
        for well, cell in block.cells.items()
    ]
    frame = pl.DataFrame(rows, ["well", "channel", "cell"], orient="row")
    notation = blocks[0].notation(decimal)
    parsed = parse_numbers(frame["cell"], notation.seeing(frame["cell"]), place=lambda i: f"{name}, well {rows[i][0]}")
    return frame.select("well", "channel", plate=pl.lit("")).hstack(values_and_texts(frame["cell"], parsed))


def channels_called(wanted: str, channels: list[str]) -> list[str]:
    """By its whole name, else by a grid's number, else by a word or number in its name."""
    word = re.compile(rf"(?<!\d){re.escape(wanted.strip())}(?!\d)", re.IGNORECASE)
    return (
        [channel for channel in channels if fold(channel) == fold(wanted)]
        or [channel for channel in channels if channel.startswith(f"{wanted}: ")]
        or [channel for channel in channels if word.search(channel)]
    )


def _channel(option: str, wanted: str | None, channels: list[str]) -> str:
    found = channels if wanted is None else channels_called(wanted, channels)
    if len(found) == 1:
        return found[0]
    if wanted is None:
        raise InputError(f"The wells have several readings: {listed(channels)}. Choose one with `{option}`.")
    raise InputError(f"`{option}` {wanted!r} must match exactly one of the readings {listed(channels)}.")


def _check_distinct(signal: str, reference: str) -> None:
    if signal == reference:
        raise InputError(f"`signal` and `reference` are both {signal!r}. Choose two different readings.")


def from_channels(
    readings: pl.DataFrame, signal: str | None, reference: str | None, option: str = "signal"
) -> pl.DataFrame:
    """The `plate`, `well`, `value` and `text` of each well, from a row for each well and channel.

    option: the one with which the user chooses the signal.
    """
    channels = readings["channel"].unique(maintain_order=True).to_list()

    def only(channel: str) -> pl.DataFrame:
        own = readings.filter(pl.col("channel") == channel).select("plate", "well", "value", "text")
        if own.select("plate", "well").is_duplicated().any():
            raise InputError(f"Wells have more than one reading called {channel!r}. Export one read at a time.")
        return own

    chosen = _channel(option, signal, channels)
    values = only(chosen)
    if reference is None:
        return values
    other = _channel("reference", reference, channels)
    _check_distinct(chosen, other)
    return _less(
        values, values.select("plate", "well").join(only(other), ["plate", "well"], "left", maintain_order="left")
    )
