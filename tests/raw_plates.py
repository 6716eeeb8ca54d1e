"""Simulated screening plates, as a long table, as grids and as a plate map."""

import numpy as np
import polars as pl
from screens import DOSES, screen

LETTERS = [*"ABCDEFGHIJKLMNOPQRSTUVWXYZ", "AA", "AB", "AC", "AD", "AE", "AF"]


def simulated(plates, rows=16, seed=0):
    """A row a well. Each row of a plate has DMSO, ten-point curves of its own compounds, and then as many blanks."""
    random, columns = np.random.default_rng(seed), rows * 3 // 2
    blocks = (columns - 2) // DOSES.size
    edge, shape = (columns - blocks * DOSES.size) // 2, (plates, rows, columns)
    percent, dose, curve = random.normal(0, 4, shape), np.full(shape, np.nan), np.full(shape, -1)
    percent[..., :edge] += 100
    percent[..., edge:-edge] = screen(plates * rows * blocks, seed).reshape(plates, rows, -1)
    dose[..., edge:-edge] = np.tile(DOSES, blocks)
    curve[..., edge:-edge] = np.arange(plates * rows * blocks).repeat(DOSES.size).reshape(plates, rows, -1)
    plate, row, column = np.indices(shape).reshape(3, -1)
    window, floor = random.uniform(2e4, 9e4, plates)[plate], random.uniform(8e3, 12e3, plates)[plate]
    name = pl.when(pl.Series(curve.ravel() >= 0)).then("C" + pl.Series(curve.ravel()).cast(pl.String))
    return pl.select(
        plate="P" + pl.Series(plate + 1).cast(pl.String),
        well=pl.Series(LETTERS)[row] + pl.Series(column + 1).cast(pl.String),
        compound=name.otherwise(pl.Series(np.where(column < edge, "DMSO", "blank"))),
        dose=pl.Series(dose.ravel(), nan_to_null=True),
        signal=(floor + window * percent.ravel() / 100).round(),
    )


def grid(cells, title="", separator=","):
    """One plate's cells, row by row, as text."""
    rows = np.array(cells, object).reshape(round((len(cells) * 2 / 3) ** 0.5), -1)
    lines = [["", *range(1, rows.shape[1] + 1)], *([letter, *row] for letter, row in zip(LETTERS, rows, strict=False))]
    return (
        f"{title}\n"
        + "".join(separator.join("" if c is None else str(c) for c in line) + "\n" for line in lines)
        + "\n"
    )


def grids(wells, column="signal", title="Plate {}"):
    each = wells.partition_by("plate", as_dict=True)
    return "".join(grid(own[column].to_list(), title.format(name)) for (name,), own in each.items())


def by_hand(wells):
    """The curves' wells, as percentages of their own plate's controls."""
    none, full = (pl.col("signal").filter(compound=name).median().over("plate") for name in ("DMSO", "blank"))
    response = 100 * (pl.col("signal") - full) / (none - full)
    return wells.with_columns(response=response).drop_nulls("dose").select("compound", "dose", "response")
