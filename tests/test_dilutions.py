"""One result for a sample across its dilutions."""

import numpy as np
import polars as pl
import pytest
from plates import NOISES, curve, simulated
from scipy import stats

import halfmax as hm


def assay(**samples):
    """Each sample has, by dilution, the concentration that its wells show."""
    rows = [
        (name, factor, curve(own / factor) * error)
        for name, each in samples.items()
        for factor, own in each.items()
        for error in (0.99, 1.01)
    ]
    series = pl.DataFrame(rows, ["sample", "dilution", "signal"], orient="row")
    return hm.assay(pl.concat([simulated(1).drop("plate", "well"), series], how="diagonal"))


def test_flags_and_what_is_used():
    found = assay(
        linear={1: 600, 4: 600, 16: 600},
        strong={1: 4000, 10: 4000},
        matrix={1: 300, 4: 450},
        hook={1: 400, 10: 30_000},
        above={1: 50_000, 10: 50_000},
        below={1: 5, 10: 5},
    )
    table, each = found.combined[-6:], found.samples
    assert table["flag"].to_list() == [None, None, "nonlinear", "nonlinear", "extrapolated_high", "below_lloq"]
    assert table["used"].to_list() == [3, 1, 2, 1, 0, 0] and table["concentration"][2:4].null_count() == 2
    assert table["concentration"][0] == pytest.approx(600, rel=0.05)
    matrix = each.filter(sample="matrix")
    assert table["linearity"][2] == pytest.approx(100 * matrix["concentration"][1] / matrix["concentration"][0])
    assert matrix["flag"].to_list() == ["nonlinear"] * 2
    numbers = "concentration", "lower", "upper"
    for row, name, factor in ((1, "strong", 10), (4, "above", 10), (5, "below", 1)):
        assert table.select(numbers).row(row) == each.filter(sample=name, dilution=factor).select(numbers).row(0)


def test_the_interval_allows_for_the_shared_curve():
    """Wells at all but one dilution are replicates, for which the assay has its own interval."""
    signals = curve(200) * np.array([0.99, 1.01] * 4)
    wells = {"sample": ["whole"] * 8 + ["parts"] * 8, "dilution": [1.0] * 8 + [1 + k // 2 * 1e-9 for k in range(8)]}
    series = pl.DataFrame(wells | {"signal": np.tile(signals, 2)})
    whole, parts = (
        hm.assay(pl.concat([simulated(1).drop("plate", "well"), series], how="diagonal"))
        .combined[-2:]
        .iter_rows(named=True)
    )
    assert parts["used"] == 4
    assert parts["upper"] - parts["lower"] == pytest.approx(whole["upper"] - whole["lower"], rel=0.03)


def test_intervals_cover():
    count, random = 300, np.random.default_rng(1)
    dilution = np.tile(np.repeat([1, 2, 4], 2), count)
    mean = curve(600 / dilution)
    series = {"plate": np.arange(count).repeat(6), "sample": "serum", "dilution": dilution}
    series["signal"] = random.normal(mean, NOISES["floor and 5% CV"](mean))
    table = pl.concat([simulated(count).drop("well"), pl.DataFrame(series)], how="diagonal")
    found = hm.assay(table).combined.filter(sample="serum").drop_nulls("lower")
    covered = ((found["lower"] < 600) & (found["upper"] > 600)).sum()
    assert found.height > 0.9 * count and stats.binomtest(covered, found.height, 0.95).pvalue > 0.01


def test_a_hook_shows_with_no_dilution_in_range():
    assert assay(hook={1: 5, 100: 5e6}).combined["flag"][-1] == "nonlinear"
