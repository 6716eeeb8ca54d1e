"""What the page shows of raw plates. templates/plates.js draws it."""

from typing import Any

import numpy as np
import polars as pl

from halfmax.plates.grids import SHAPES
from halfmax.plates.raw import summary
from halfmax.plates.raw.normalise import Plates
from halfmax.plates.raw.roles import FULL, NONE, SAMPLE
from halfmax.report.packing import packed_array

_ROLES, _NO_SIGNAL = {SAMPLE: 0, NONE: 1, FULL: 2}, -(2**15)


def _shape(rows: int, columns: int) -> tuple[int, int]:
    """The smallest usual plate that holds so many."""
    return next((own for own in SHAPES if rows <= own[0] and columns <= own[1]), (rows, columns))


def heat_maps(plates: Plates | None) -> dict[str, Any] | None:
    if plates is None or plates.quality is None:
        return None
    numbered = plates.quality.select("plate").with_row_index("number")
    wells = plates.every_well.drop_nulls("row").join(numbered, "plate").sort("number", "row", "column")
    ends = numbered.join(wells.group_by("number").agg(pl.len(), pl.max("row", "column") + 1), "number", "left")
    ends = ends.sort("number").fill_null(0)
    cells = list(map(summary.cells, plates.quality.iter_rows(named=True)))
    tenths = (10 * wells["response"]).round().clip(_NO_SIGNAL + 1, -_NO_SIGNAL - 1).fill_null(_NO_SIGNAL)
    return {
        "counts": summary.counts(plates.quality),
        "cells": cells,
        "headings": list(cells[0])[1:-1],
        "reasons": plates.quality["reason"].to_list(),
        "levels": plates.controls,
        "shapes": [_shape(*own) for own in ends.select("row", "column").iter_rows()],
        "starts": packed_array(np.r_[0, ends["len"].cum_sum()], "i4"),
        "tenths": packed_array(tenths, "i2"),
        "role": packed_array(wells["role"].replace_strict(_ROLES), "i2"),
        "curve": packed_array(wells["curve"], "i4"),
        **{axis: packed_array(wells[axis], "i2") for axis in ("row", "column")},
    }
