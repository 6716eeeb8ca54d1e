"""`hm.fit_table` and `hm.fit_parts`: the pipeline must give what `hm.fit` gives, whatever the chunks."""

import tracemalloc

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal
from scipy.optimize import curve_fit
from screens import DOSES, long_table, responses, screen

import halfmax as hm
from halfmax.files import read_curves
from halfmax.screen import analysis
from halfmax.screen.pipeline import fit_screen


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(analysis, "_CHUNK_CURVES", 7)


def ragged(count):
    """Curves of 4, 7 and 10 points in turn, so that chunks are not in the order of the input."""
    point = pl.int_range(pl.len())
    return long_table(count).filter(point % 10 < 4 + 3 * (point // 10 % 3))


def test_estimates_agree_with_scipy():
    table = hm.fit_table(long_table(5))
    for row, y in zip(table.iter_rows(named=True), responses(5), strict=True):
        found, covariance = curve_fit(
            lambda x, a, b, c, d: d + (a - d) / (1 + (x / c) ** b),
            DOSES,
            y,
            [99, 1, 0.1, 1],
            bounds=([0, 0, 0, -99], 200),
        )
        assert_allclose([row[name] for name in "ABCD"], found, rtol=1e-3, atol=1e-3)
        assert_allclose([row[f"{name}_se"] for name in "ABCD"], np.sqrt(np.diag(covariance)), rtol=1e-2)


def test_rows_keep_the_order_of_the_input(small_chunks):
    source = ragged(30)
    table = hm.fit_table(source, intervals=False)
    assert table["curve"].to_list() == source["curve"].unique(maintain_order=True).to_list()
    alone = [hm.fit("4pl", own["dose"], own["response"]).sse for own in source.partition_by("curve")]
    assert_allclose(table["sse"], alone, rtol=1e-5, atol=1e-6)


def test_threads_change_nothing(small_chunks):
    one, three = (hm.fit_table(ragged(30), dose_at=[50], threads=threads) for threads in (1, 3))
    assert_frame_equal(one, three, check_exact=True)


def test_a_bad_curve_is_marked_and_the_rest_go_on():
    source = long_table(4).with_columns(pl.col("response").cast(pl.String))
    source[12, "response"], source[25, "dose"], source[33, "response"] = "OVER", -1.0, None
    table = hm.fit_table(source)
    assert table["status"].to_list() == ["ok", "invalid", "invalid", "ok"]
    assert "'OVER' stands for a limit" in table[1, "reason"]
    assert "negative" in table[2, "reason"] and "log_dose" in table[2, "reason"]
    assert table["missing"].to_list() == [0, 0, 0, 1]
    assert table[3, "points"] == 9


def test_bad_doses_that_a_whole_chunk_shares_sink_no_other_curve():
    logged = pl.DataFrame({"curve": ["p"] * 3 + ["q"] * 3, "dose": [-9.0, -8, -7] * 2, "response": 1.0})
    assert hm.fit_table(pl.concat([logged, long_table(1)]))["status"].to_list() == ["invalid", "invalid", "ok"]
    with pytest.raises(hm.InputError, match=r"No curve can be fitted.*log_dose"):
        hm.fit_table(logged)


def test_names_come_back_beside_a_curve_column():
    source = long_table(2).drop("curve").with_columns(compound=pl.lit("007"), status=np.repeat([1, 2], 10))
    table = hm.fit_table(source, curve=["compound", "status"], intervals=False)
    assert table.columns[:4] == ["curve", "compound", "status_", "status"]
    assert table[:, :4].rows() == [("007 / 1", "007", 1, "ok"), ("007 / 2", "007", 2, "ok")]


@pytest.mark.parametrize("option", ["weights", "sigma"])
def test_a_column_gives_each_point_its_noise(option):
    values = np.random.default_rng(1).uniform(1, 3, (3, 10))
    table = hm.fit_table(long_table(3).with_columns(w=values.ravel()), **{option: "w"})
    expected = hm.fit("4pl", DOSES, responses(3), **{option: values})
    assert_allclose(table["C_upper"], expected.interval("C").upper, rtol=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fixd": {"A": 1}}, "Did you mean 'fixed'"),
        ({"fixed": {"A": [1, 2]}}, "cannot hold an array"),
        ({"bounds": {"A": ([1, 2], None)}}, "cannot hold an array"),
        ({"start": {"Z": 1}}, "Unknown 4pl parameter"),
        ({"level": 95}, "between 0 and 1"),
    ],
)
def test_mistaken_options_are_refused_before_the_file_is_read(options, message):
    with pytest.raises(hm.InputError, match=message):
        hm.fit_table("absent.csv", **options)


def test_choices_made_in_reading_are_warnings():
    with pytest.warns(UserWarning, match="not used: 'sd'"):
        hm.fit_table(long_table(1).with_columns(sd=1), intervals=False)


def test_a_visitor_sees_every_fit_with_its_names(small_chunks):
    def visit(chunk, fit):
        return chunk.keys.with_columns(sse=fit.sse, row=chunk.batch.rows)

    done = fit_screen(read_curves(ragged(30)), analysis.Analysis(hm.models()["4pl"]), visit=visit)
    assert_frame_equal(pl.concat(done.visited).sort("row").drop("row"), done.table["curve", "sse"])


def test_one_long_curve_does_not_inflate_the_rest():
    dose = np.linspace(0.001, 10, 50_000)
    long = pl.DataFrame({"curve": "long", "dose": dose, "response": 100 / (1 + dose) + np.sin(dose * 1e4)})
    source = pl.concat([long_table(1000), long])
    hm.fit_table(source.tail(1000), intervals=False)  # compile
    tracemalloc.start()
    table = hm.fit_table(source, intervals=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert table[-1, "C"] == pytest.approx(1, rel=1e-3)
    assert peak < 1000 * dose.nbytes / 5


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    for number, part in enumerate(long_table(22).iter_slices(20)):
        part.write_parquet(tmp_path / "in" / f"part-{number}.parquet")
    return tmp_path / "in"


def test_a_folder_of_parts_gives_the_rows_of_one_table(folder):
    found = hm.fit_parts(folder, folder.with_name("out"), intervals=False).collect()
    assert_frame_equal(found, hm.fit_table(long_table(22), intervals=False), rel_tol=1e-4)
    with pytest.raises(hm.InputError, match="exists already"):
        hm.fit_parts(folder, folder)


def test_calls_in_a_folder_are_made_across_all_its_parts(tmp_path):
    source = long_table(60).with_columns(response=screen(60, 0).ravel())
    (tmp_path / "in").mkdir()
    for number, part in enumerate(source.iter_slices(70)):
        part.write_parquet(tmp_path / "in" / f"{number}.parquet")
    options = {"controls": (100, 0), "dose_at": [50], "dose_unit": "µM"}
    found, whole = hm.fit_parts(tmp_path / "in", tmp_path / "out", **options).collect(), hm.fit_table(source, **options)
    assert found.columns == whole.columns and len(list((tmp_path / "out").iterdir())) == 9
    columns = "activity", "potency_qualifier", "pEC50", "dose_at_50", "baseline_q", "dose_dependent_q"
    assert_frame_equal(found[columns], whole[columns], rel_tol=1e-3)


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (long_table(1), r"'c0' is in both part-0.parquet and part-99.parquet"),
        (long_table(23).tail(10).rename({"dose": "dose (nM)"}), "differ in their columns or dose units"),
    ],
)
def test_parts_that_do_not_belong_together_leave_no_output(folder, extra, message):
    extra.write_parquet(folder / "part-99.parquet")
    with pytest.raises(hm.InputError, match=message):
        hm.fit_parts(folder, folder.with_name("out"), intervals=False)
    assert list(folder.parent.iterdir()) == [folder]
