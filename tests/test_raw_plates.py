"""Raw screening plates: every way of giving them, against normalising by hand, and each plate's quality."""

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from polars.testing import assert_frame_equal
from raw_plates import LETTERS, by_hand, grid, grids, simulated
from scipy.stats import median_abs_deviation
from typer.testing import CliRunner

import halfmax as hm
from halfmax.cli import app
from halfmax.files import read_cells

CONTROLS = "DMSO", "blank"
WELLS = simulated(3, rows=8)
ONE = WELLS.filter(plate="P1")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    WELLS.drop("signal").write_csv("map.csv")
    return tmp_path


def read(source, layout=None, **options):
    return hm.read_plates(source, layout, **{"controls": CONTROLS} | options)


def assert_as_by_hand(plates, wells=WELLS):
    found = plates.wells.rename(str.lower).select("compound", pl.col("^dose.*$").alias("dose"), "response")
    assert_frame_equal(found.sort("compound", "dose"), by_hand(wells).sort("compound", "dose"))


def where(condition, signal, wells=WELLS):
    return wells.with_columns(signal=pl.when(condition).then(signal).otherwise("signal"))


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_the_table_is_that_of_the_curves_normalised_by_hand():
    found = hm.fit_table(WELLS, controls=("dmso", "Blank"))
    expected = hm.fit_table(by_hand(WELLS), controls=(100, 0))
    assert_frame_equal(*(own.select("curve", "potency_qualifier", "potency", "activity") for own in (found, expected)))
    assert found["plates"].to_list() == np.repeat(["P1", "P2", "P3"], 8).tolist()


def test_quality_matches_its_definitions():
    wells = simulated(2)
    for row in read(wells).quality.iter_rows(named=True):
        high, low = (wells.filter(plate=row["plate"], compound=name)["signal"].to_numpy() for name in CONTROLS)
        mads = sum(median_abs_deviation(own, scale="normal") for own in (high, low))
        assert row["z_prime"] == pytest.approx(
            1 - 3 * (high.std(ddof=1) + low.std(ddof=1)) / (high.mean() - low.mean())
        )
        assert row["robust_z_prime"] == pytest.approx(1 - 3 * mads / (np.median(high) - np.median(low)), rel=1e-5)
        assert row["signal_to_background"] == pytest.approx(high.mean() / low.mean())
        assert row["full_effect_cv"] == pytest.approx(100 * low.std(ddof=1) / low.mean())


@pytest.mark.parametrize("title", ["Plate {}", "Barcode: {} (day 1)", "{}"])
def test_grids_in_one_file(folder, title):
    (folder / "g.csv").write_text("Exported by a reader\n\n" + grids(WELLS, title=title))
    assert_as_by_hand(read("g.csv", "map.csv"))


@pytest.mark.parametrize("rows", [16, 32])
def test_larger_plates_with_and_without_labels(folder, rows):
    wells = simulated(1, rows)
    (folder / "g.txt").write_text(grid([f"{v},0" for v in wells["signal"].cast(int)], separator=";"))
    np.savetxt("bare.csv", wells["signal"].to_numpy().reshape(rows, -1), "%d", ",")
    for name in ("g.txt", "bare.csv"):
        assert_as_by_hand(read(name, wells.drop("plate", "signal")), wells)


def test_more_plates_than_the_rows_of_a_short_sheet(folder, monkeypatch):
    monkeypatch.setattr("halfmax.plates.grids.MAX_GRID_ROWS", 10)
    (folder / "g.csv").write_text(grids(WELLS))
    assert_as_by_hand(read("g.csv", "map.csv"))


def test_readings_that_count_up_are_no_header(folder):
    wells = where(pl.col("well").is_in(["B1", "B2"]), pl.col("well").str.slice(1).cast(float), ONE)
    (folder / "g.csv").write_text(grids(wells.cast({"signal": int})))
    assert read("g.csv", ONE.drop("signal")).quality["no_effect_wells"].to_list() == [8]


def test_a_file_or_a_sheet_for_each_plate(folder):
    (folder / "run").mkdir()
    with xlsxwriter.Workbook("book.xlsx") as book:
        for (name,), own in WELLS.partition_by("plate", as_dict=True).items():
            (folder / "run" / f"2026-03-01_{name}.csv").write_text(grids(own, title=""))
            own.select("well", RLU="signal").write_csv(f"{name}.csv")
            sheet = book.add_worksheet(name)
            sheet.write_row(2, 2, range(1, 13))
            for row, cells in enumerate(own["signal"].to_numpy().reshape(8, 12)):
                sheet.write_row(3 + row, 1, [LETTERS[row], *cells])
    WELLS.drop("signal").write_csv("run/map.csv")
    for source in ("run", "book.xlsx", ["P1.csv", "P2.csv", "P3.csv"]):
        assert_as_by_hand(read(source, "run/map.csv"))


def test_a_long_table_on_each_sheet():
    with xlsxwriter.Workbook("book.xlsx") as book:
        for (name,), own in WELLS.partition_by("plate", as_dict=True).items():
            own.drop("plate").write_excel(book, name)
        pl.DataFrame({"compound": ["C0"], "supplier": ["in house"]}).write_excel(book, "About")
    assert_as_by_hand(found := read("book.xlsx"))
    assert found.quality["plate"].to_list() == ["P1", "P2", "P3"]
    assert_as_by_hand(read("book.xlsx", "map.csv"))
    assert_as_by_hand(read("book.xlsx", sheet="P1"), ONE)


def test_maps_as_grids(folder):
    (folder / "g.csv").write_text(grids(ONE))
    labels = ONE.select(pl.concat_str("compound", pl.col("dose").cast(str) + " µM", separator=" ", ignore_nulls=True))
    (folder / "labels.csv").write_text(grid(labels.to_series().to_list()))
    two = grid(ONE["dose"].to_list(), "Conc (uM)") + grid(ONE["compound"].to_list(), "Compound")
    (folder / "two.csv").write_text(two)
    (folder / "all.csv").write_text(grids(ONE) + two)
    for files in (("g.csv", "labels.csv"), ("g.csv", "two.csv"), ("all.csv",)):
        assert_as_by_hand(found := read(*files), ONE)
        assert found.curves.dose_unit == "µM"
    (folder / "g.csv").write_text(grids(WELLS))
    (folder / "each.csv").write_text(grids(WELLS, "compound") + grid(ONE["dose"].to_list(), "Dose"))
    assert_as_by_hand(read("g.csv", "each.csv"))


def test_controls_by_role_or_by_place_and_wells_by_row_and_column():
    is_control = pl.col("compound").is_in(CONTROLS)
    typed = WELLS.with_columns(
        type=pl.when(is_control).then("compound").otherwise(pl.lit("sample")),
        compound=pl.when(~is_control).then("compound"),
        solvent=pl.lit("DMSO"),
    )
    assert_as_by_hand(read(typed))
    assert_as_by_hand(read(typed.drop("type"), controls=("A1:D1+E1:H1", "A12:H12")))
    row = pl.col("well").str.head(1).replace_strict(LETTERS, range(1, 33))
    assert_as_by_hand(found := read(WELLS.with_columns(row=row, col=pl.col("well").str.slice(1)).drop("well")))
    assert found.wells["well"][0] == "A2"


def test_a_rising_signal_is_a_percent_effect():
    found = read(WELLS.with_columns(signal=2e5 - pl.col("signal")))
    assert found.controls == (0, 100)
    assert found.wells["response"].to_numpy() == pytest.approx(100 - by_hand(WELLS)["response"].to_numpy())


def test_limits_and_sigmas_are_scaled_and_masks_apply_to_controls():
    wells = ONE.with_columns(sd=1000.0, signal=pl.col("signal").cast(str))
    wells = wells.with_columns(wells["signal"].scatter([0, 10], ["OVER", "<9000"]))
    found = read(wells, sigma="sd", mask="B1,A3")
    high, low = (found.quality[f"{side}_median"][0] for side in ("no_effect", "full_effect"))
    assert high == ONE.filter(compound="DMSO")["signal"][2:].median()
    limit = found.wells.filter(pl.col("response qualifier") == "<")
    assert limit["response"].to_list() == pytest.approx([100 * (9000 - low) / (high - low)])
    assert found.curves.sigma[0] == pytest.approx(1e5 / (high - low)) and "A3" not in found.wells["well"]


def test_a_bad_cell_names_its_well_and_sinks_one_curve(folder):
    (folder / "g.csv").write_text(grids(WELLS.with_columns(WELLS["signal"].cast(str).scatter(100, "#ERR"))))
    found = hm.fit_table("g.csv", layout="map.csv", controls=CONTROLS).filter(status="invalid")
    assert found["curve"].to_list() == ["C8"] and "Well A5 of plate P2" in found["reason"][0]


def test_failed_plates_mark_their_curves_and_sink_no_others():
    wells, plate, is_control = simulated(6, rows=8), pl.col("plate"), pl.col("compound").is_in(CONTROLS)
    wells = where((plate == "P1") & (pl.col("well") == "C1"), 0.0, wells)
    wells = where((plate == "P2") & is_control, 500.0, wells)
    wells = where(plate == "P3", 2e5 - pl.col("signal"), wells)
    with pytest.warns(UserWarning, match="3 failed.*P1, P2, P3"):
        table = hm.fit_table(wells, controls=CONTROLS)
    assert table["plate_status"].to_list() == ["failed"] * 24 + ["passed"] * 24
    for row, words in ((0, "a few control wells"), (8, "read the same"), (16, "other way round")):
        assert table["comment"][row].startswith("Plate P") and words in table["comment"][row]
    assert read(wells, mask="C1").quality["status"][0] == "passed"
    assert set(read(WELLS, min_z_prime=0.99).quality["status"]) == {"failed"}


def test_edge_effects_and_drift_are_flagged_and_noise_is_not():
    wells = simulated(40)
    row = pl.col("well").str.head(1).replace_strict(LETTERS, range(32))
    column = pl.col("well").str.slice(1).cast(int) - 1
    faults = {
        "P1": 1 - 0.25 * (row.is_in([0, 15]) | column.is_in([0, 23])),
        "P2": 1 - 0.3 * row / 15,
        "P3": 1 + 0.3 * column / 23,
    }
    for name, factor in faults.items():
        wells = where(pl.col("plate") == name, pl.col("signal") * factor, wells)
    quality = read(wells).quality
    assert (
        quality["flags"].to_list() == ["edge effect", "drift down the rows", "drift across the columns"] + [None] * 37
    )
    assert quality["edge_effect"][0] < -20 and quality["row_drift"][1] < -20 < 20 < quality["column_drift"][2]


def test_a_series_on_each_plate_is_kept_apart_and_one_across_plates_is_whole():
    repeated = WELLS.with_columns(pl.col("compound").replace(["C8", "C16"], "C0"))
    assert read(repeated).curves.keys.filter(compound="C0")["plate"].to_list() == ["P1", "P2", "P3"]
    assert len(pooled := read(repeated, curve="compound").curves) == 22 and "pooled" in pooled.notes[0]
    controls = ONE.filter(pl.col("dose").is_null())
    stack = [
        pl.concat([controls, own]).with_columns(plate=pl.lit(str(dose)))
        for (dose,), own in ONE.drop_nulls().group_by("dose")
    ]
    assert_as_by_hand(read(pl.concat(stack)), ONE)


def test_each_cell_line_on_a_plate_has_its_own_controls():
    line = pl.when(pl.col("compound") != "blank").then((pl.col("well") < "E").replace_strict({True: "a", False: "b"}))
    wells = ONE.with_columns(line.alias("cell line"))
    found = read(where(pl.col("cell line") == "b", 3 * pl.col("signal"), wells))
    assert found.quality.select("plate", "no_effect_wells", "full_effect_wells").rows() == [
        ("P1 / a", 4, 8),
        ("P1 / b", 4, 8),
    ]
    assert found.wells.filter(compound="C6")["response"].mean() == pytest.approx(100, abs=6)


def test_a_control_compound_can_be_titrated_too():
    found = read(ONE.with_columns(pl.col("compound").replace("C0", "blank")))
    assert found.quality["full_effect_wells"][0] == 8 and found.wells.filter(compound="blank").height == 10


@pytest.mark.parametrize(
    ("wells", "options", "message"),
    [
        (WELLS.filter((pl.col("plate") != "P2") | (pl.col("compound") != "DMSO")), {}, "No 'DMSO' well .* plate 'P2'"),
        (WELLS, {"controls": ("DMSO", "STS")}, "no well is labelled 'STS'.*'blank'"),
        (WELLS, {"controls": ("DMSO", "C0")}, "'C0' is a dose series"),
        (WELLS, {"controls": ("DMSO", "dmso")}, "two different kinds"),
        (WELLS.drop("plate"), {}, "A1 .*more than once.*`plate`"),
        (WELLS, {"plate": "batch"}, "no column 'batch'"),
        (WELLS, {"noise": "poisson"}, "no counts"),
        (WELLS, {"layout": "wied"}, "Did you mean 'wide'"),
        (WELLS.with_columns(pl.col("plate").replace("P2", "P9")), {"layout": "map.csv"}, "'P9' is not in map.csv"),
        (WELLS.select("plate", "well", "signal"), {}, "signals alone.*`layout`"),
    ],
)
def test_mistakes_are_named(wells, options, message):
    with pytest.raises(hm.InputError, match=message):
        read(wells, **options)


def test_two_wavelengths_are_not_two_plates(folder):
    (folder / "g.csv").write_text(grids(ONE, title="560 nm") + grids(ONE.with_columns(signal=1), title="600 nm"))
    layout = ONE.drop("plate", "signal")
    with pytest.raises(hm.InputError, match="several readings of a plate"):
        read("g.csv", layout)
    assert_as_by_hand(read("g.csv", layout, response="560"), ONE)


def each_plate(text):
    """`text` of each plate's name, number and grid."""
    plates = {name: grid(WELLS.filter(plate=name)["signal"].to_list())[1:] for name in ("P2", "P3", "P1")}
    return "".join(text.format(name=name, number=name[1], grid=own) for name, own in plates.items())


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Plate,,Greiner 96\nBarcode,,{name}\n\n,Temperature: 24.{number} °C\n{grid}", {}),
        ("Barcode:,{name},,Operator:,1\nRLU\n{grid}", {}),
        ("Plate information\nPlate,Repeat,Barcode\n1,1,{name}\n\nResults\n{grid}", {}),
        ("ID1: {name}\nCorrected from raw data\n{grid}Raw data\n{grid}", {"response": "raw"}),
        ("Plate: {name}\nMode,Absorbance\nT\n{grid}Mode,Luminescence\nT\n{grid}", {"response": "luminescence"}),
    ],
)
def test_a_plate_is_named_by_the_rows_above_it(folder, text, options):
    (folder / "g.csv").write_text(each_plate(text))
    assert_as_by_hand(read("g.csv", "map.csv", **options))
    if options:
        with pytest.raises(hm.InputError, match="several readings"):
            read("g.csv", "map.csv")


def test_a_numbered_plate_is_not_known_by_its_order_or_its_date(folder):
    numbered = WELLS.drop("signal").with_columns(pl.col("plate").str.slice(1))
    (folder / "g.csv").write_text(each_plate("Plate,{number}\n\nRLU\n{grid}"))
    assert_as_by_hand(read("g.csv", numbered))
    (folder / "g.csv").write_text(grids(ONE, title="Plate 1") * 2)
    with pytest.raises(hm.InputError, match="several grids of plate 1"):
        read("g.csv", numbered)
    for name in ("2026-03-02_plate1.csv", "2026-03-01_plate7.csv", "P2.csv"):
        (folder / name).write_text(grids(ONE, title=""))
    assert_as_by_hand(read("2026-03-02_plate1.csv", numbered), ONE)
    for files in (("2026-03-01_plate7.csv", numbered), ("P2.csv", ONE.drop("signal"))):
        with pytest.raises(hm.InputError, match="is not in"):
            read(*files)


def test_each_plate_has_its_own_grid_of_doses_and_its_own_unit(folder):
    scale = pl.col("plate").replace_strict({"P1": 1, "P2": 2000, "P3": 3})
    doses = WELLS.with_columns(pl.col("dose") * scale)
    titles = {"P3": "P3 dose (µM)", "P2": "Final conc. nM P2", "P1": "P1 dose map (µM)"}
    text = "".join(grid(doses.filter(plate=name)["dose"].to_list(), title) for name, title in titles.items())
    (folder / "m.csv").write_text(grids(WELLS, "compound", "{} layout") + text)
    found = read(WELLS.select("plate", "well", "signal"), "m.csv")
    top = found.wells.group_by("plate", "dose_unit", maintain_order=True).agg(pl.max("dose") / ONE["dose"].max())
    assert top.rows() == [("P1", "µM", 1), ("P2", "nM", 2000), ("P3", "µM", 3)]


def test_grids_with_gaps_or_mostly_marks_are_signals(folder):
    lines = [line.split(",") for line in grids(ONE).splitlines() if not line.startswith("E")]
    (folder / "g.csv").write_text("".join(",".join(line[:6] + line[7:]) + "\n" for line in lines) + "N,8,8\n")
    assert_as_by_hand(read("g.csv", "map.csv"), ONE.filter(~pl.col("well").str.contains("E|6$")))
    is_unused = (pl.col("plate") == "P2") & (pl.col("well") >= "C")
    (folder / "g.csv").write_text(grids(where(is_unused, pl.lit("-"))))
    assert read("g.csv", "map.csv").quality["no_effect_wells"].to_list() == [8, 2, 8]


def test_any_column_that_parts_the_controls_parts_the_normalisation():
    assert_as_by_hand(read(WELLS.rename({"plate": "Destination Plate Barcode", "well": "Destination Well"})))
    assert_as_by_hand(found := read(WELLS.rename({"plate": "Tray"}).drop("well")))
    assert "Each 'Tray' has control wells of its own" in " ".join(found.notes)


def test_controls_by_place_need_not_be_in_the_map():
    picked = WELLS.drop("signal").drop_nulls()
    found = read(WELLS.select("plate", "well", "signal"), picked, controls=("A1:H1", "A12:H12"))
    assert_as_by_hand(found)
    assert len(found.notes) == 1


def test_a_table_of_one_curve_needs_no_compound():
    wells = ONE.filter(pl.col("well") < "B").select(
        "well", "dose", "signal", type=pl.col("compound").replace({"C0": "sample", "DMSO": "100%", "blank": "0%"})
    )
    wells.write_csv("one.csv")
    assert run("fit", "one.csv", "--well", "well", "--controls", "100%,0%").exit_code == 0


def test_numbered_names_are_not_doses(folder):
    (folder / "g.csv").write_text(grids(ONE))
    (folder / "names.csv").write_text(grid(ONE["compound"].str.replace("C", "Drug ").to_list()))
    with pytest.raises(hm.InputError, match="gives no doses"):
        read("g.csv", "names.csv")


def test_the_command_writes_wells_that_give_the_same_fits(folder):
    (folder / "g.csv").write_text(grids(WELLS))
    given = "fit", "g.csv", "--layout", "map.csv", "--controls", "DMSO,blank"
    done = run(*given, "--out", "r.xlsx", "--wells", "w.csv", "--qc", "q.csv")
    assert done.exit_code == 0 and "3 plates, with Z′ from" in done.stdout
    assert read_cells("r.xlsx", sheet="plates")[1:, 0].to_list() == pl.read_csv("q.csv")["plate"].to_list()
    with pytest.warns(UserWarning, match="not used: 'signal'"):
        again = hm.fit_table("w.csv", controls=(100, 0))
    assert again["sse"].to_list() == pytest.approx(hm.fit_table(WELLS, controls=CONTROLS)["sse"].to_list())
    assert "is the input" in run(*given, "--wells", "map.csv").stderr
    bare = run("fit", "g.csv").stderr
    assert "plate map with --layout" in bare and "rows" not in bare
