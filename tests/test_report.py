"""The HTML report, as it behaves in a real browser."""

import io
import os
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from matplotlib.image import imread
from pages import HOSTILE, spoilt
from playwright.sync_api import expect
from raw_plates import simulated
from screens import DOSES, MIXED, NOISE, long_table, responses, screen, table_of

import halfmax as hm
from halfmax.formatting import number

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def report(page):
    """Opens a table's report."""

    def opened(*arguments, **options):
        table = hm.fit_table(*arguments, report="r.html", **options)
        page.goto(Path("r.html").resolve().as_uri())
        page.locator("#name").wait_for()
        return page, table

    return opened


def names(page):
    return page.locator("#list tbody th").all_text_contents()


def choose(page, name):
    page.locator(f"#list [title='{name}']").dispatch_event("click")


def saved(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    return Path(download.value.path()).read_bytes()


def test_each_verdict_quotes_the_table(report):
    page, table = report(MIXED)
    measured, weak = table.head(2).iter_rows(named=True)
    estimate, lower, upper = (number(measured[name]) for name in ("C", "C_lower", "C_upper"))
    verdicts = {
        "measured": f"The EC50 is {estimate} µM (95% interval {lower} to {upper})",
        "weak": f"Quote the EC50 as > {number(weak['C_lower'])} µM. The pEC50 is < 5",
        "flat": "Flat. No EC50 can be quoted.",
        "step": "a step",
        "exact": "the residuals cannot estimate the noise",
        "empty": "This curve was not fitted. The curve has no responses.",
        "gap": "1 point was left out for an empty cell",
    }
    assert names(page) == list(verdicts)
    for name, words in verdicts.items():
        choose(page, name)
        expect(page.locator("#detail")).to_contain_text(words)
        assert page.locator("#profile").is_visible() == (name not in ("exact", "empty"))
    for name, closed, opened in (("measured", 2, 0), ("weak", 1, 1), ("flat", 0, 2)):
        choose(page, name)
        assert [page.locator(f"#profile {mark}").count() for mark in (".crossing", "path.open")] == [closed, opened]


def test_the_drawn_curve_and_interval_are_the_fitted_ones(report):
    page, table = report(MIXED)
    a, b, c, d, lower, upper = table.select("A", "B", "C", "D", "C_lower", "C_upper").row(0)

    def centres(selector):
        return np.array(
            page.locator(selector).evaluate_all("all => all.map(c => [c.cx, c.cy].map(v => v.baseVal.value))")
        ).T

    # The points give the scales, through which everything else is read back.
    across, up = centres("#fit .point")
    log_dose, response = (
        np.polynomial.Polynomial.fit(across, np.log10(DOSES), 1),
        np.polynomial.Polynomial.fit(up, responses(1)[0], 1),
    )
    np.testing.assert_allclose(response(up), responses(1)[0], atol=1e-3)
    steps = page.locator("#fit .line").get_attribute("d")[1:].split("L")
    x, y = np.array([step.split() for step in steps], float).T
    np.testing.assert_allclose(response(y), d + (a - d) / (1 + (10 ** log_dose(x) / c) ** b), atol=0.3)
    np.testing.assert_allclose(10 ** log_dose(centres("#fit .crossing")[0]), [lower, upper], rtol=1e-4)


def test_sorting_and_filtering(report):
    page, table = report(pl.concat([MIXED.rename({"dose (µM)": "dose"}), long_table(30)]))
    heading = page.locator("#list thead").get_by_role("button", name="EC50")
    page.get_by_role("button", name="measured").first.click()
    measured = table.filter(potency_qualifier="=").sort("C")["curve"].to_list()
    expect(page.locator("#found")).to_have_text(f"{len(measured)} of 37 curves · EC50: measured")
    heading.click()
    assert names(page) == measured[:15]
    page.get_by_role("button", name="Next page").click()
    assert names(page) == measured[15:30]
    page.get_by_role("button", name="Show all").click()
    heading.click()
    assert names(page)[:3] == ["weak", "step", measured[-1]]
    page.get_by_role("searchbox").fill("C2")
    page.locator("#list thead").get_by_role("button", name="Curve").click()
    assert names(page) == ["c2", *(f"c{i}" for i in range(20, 30))]
    page.get_by_role("searchbox").fill("nothing")
    expect(page.locator("#curves")).to_contain_text("No curve matches.")
    expect(page.locator("#detail")).to_be_hidden()


def test_by_keyboard_alone(report):
    page, _ = report(long_table(40))
    for key in ["Tab", "Enter", "Tab"]:
        page.keyboard.press(key)
    expect(page.get_by_role("searchbox")).to_be_focused()
    for _ in range(8):
        if not page.locator("#list tbody :focus").count():
            page.keyboard.press("Tab")
    for key, reached in (("ArrowDown", "c1"), ("PageDown", "c16"), ("End", "c39"), ("ArrowUp", "c38"), ("Home", "c0")):
        page.keyboard.press(key)
        expect(page.locator("#name")).to_have_text(reached)
        expect(page.locator(":focus")).to_have_text(reached)


def test_hostile_text_stays_text_and_fits_a_phone(report):
    table = table_of(dict(zip(HOSTILE, responses(6), strict=True))).rename({"response": "<b id=bold>y</b>"})
    source = "a&lt;b.parquet" if os.name == "nt" else "<i id=bold>.parquet"
    table.write_parquet(source)
    page, _ = report(source, response="<b id=bold>y</b>")
    page.set_viewport_size({"width": 340, "height": 700})
    assert names(page) == HOSTILE
    for row, name in enumerate(HOSTILE):
        page.locator("#list tbody button").nth(row).click()
        assert page.locator("#name").text_content().endswith(name)
        expect(page.locator("#fit svg").first).to_be_in_viewport()
        assert page.evaluate("document.documentElement.scrollWidth") <= 340
    assert page.title() == f"{source} · halfmax report"
    assert not page.locator("img, #bold").count()
    assert os.getcwd() not in Path("r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("model", "options", "profiles", "words"),
    [
        ("linear", {}, ["A", "B"], "intercept"),
        ("A*exp(-k*x)", {}, ["A", "k"], "A*exp(-k*x)"),
        ("emax", {"fixed": {"EC50": 1}}, ["E0", "Emax"], "EC50 fixed at 1"),
        ("gaussian", {}, ["A", "B", "C"], "are open, so do not quote their best fits"),
        ("5pl", {"dose_at": [50]}, ["EC50", "A", "B", "C", "D", "G"], "The dose for a response of 50 is"),
        ("4pl", {"fixed": {"C": 0.1}, "bounds": {"B": (None, 1.01)}}, ["A", "B", "D"], "C fixed at 0.1; B ≤ 1.01"),
        ("4pl", {"intervals": False}, [], "At the highest dose, 10 µM"),
        ("4pl", {"level": 0.9, "cutoff": "chi2"}, ["EC50", "A", "B", "D"], "90% interval"),
        ("log-log", {}, ["A", "B"], "needs positive responses"),
        ("cubic-spline", {}, [], "cubic-spline"),
    ],
)
def test_any_model(report, model, options, profiles, words):
    page, _ = report(MIXED, model, **options)
    assert page.locator("#quantity option").all_text_contents() == profiles
    seen = ""
    for name in names(page):
        choose(page, name)
        seen += page.locator("body").inner_text()
        assert page.locator("#fit").is_visible() == (name != "empty")
    assert words in seen
    assert not any(slip in seen for slip in ("NaN", "nan ", "undefined", "Infinity", "None"))


@pytest.mark.parametrize("width", [320, 700, 1150, 1500])
@pytest.mark.parametrize("doses", [DOSES * 1e-9, np.geomspace(1.2e-9, 6.5e-9, 10)], ids=["wide", "narrow"])
def test_nothing_is_cut_off_or_overprinted(report, width, doses):
    stem = "N-(4-(4-amino-7-methyl-pyrrolo[2,3-d]pyrimidin-5-yl)phenyl)-acetamide hydrochloride " * 3
    labels = [f"{stem}batch {i}" for i in range(12)]
    response = "Background-subtracted luminescence of the reporter, relative to the vehicle wells on the same plate"
    dose = "Final concentration of the test article in the well after the second addition (M)"
    source = table_of(dict(zip(labels, screen(12, 0) * 1.2345e-7, strict=True)), doses)
    source.columns = ["curve", dose, response]
    page, _ = report(source, dose=dose, response=response, dose_at=[5e-6, 9e-6], bounds={"B": (0.99, 1.01)})
    page.set_viewport_size({"width": width, "height": 800})
    page.wait_for_function("document.querySelector('#fit svg').getAttribute('width') <= innerWidth")
    for label in labels[:4]:
        choose(page, label)
        for quantity in ("EC50", "B"):
            page.select_option("#quantity", quantity)
            assert spoilt(page) == []
        assert page.locator("#name").inner_text() == label
    assert page.locator("#list tbody th").all_inner_texts() == labels
    assert response.replace(" ", "") in "".join(page.locator("#fit text").all_text_contents()).replace(" ", "")
    assert page.locator("#fit text", has_text="e−").count() >= 4


def test_print_holds_every_listed_row_and_whole_charts(report):
    page, _ = report(long_table(40), dose_at=[20, 50])
    page.emulate_media(media="print")
    expect(page.locator("#list tbody tr")).to_have_count(40)
    page.evaluate("document.body.style.width = '700px'")  # paper is narrower, and nothing is drawn again for it
    assert spoilt(page) == []
    page.emulate_media(media="screen")
    expect(page.locator("#list tbody tr")).to_have_count(15)


def test_arrow_keys_step_from_wherever_the_focus_is(report):
    page, _ = report(long_table(40))
    for place in ("h1", "#search", "#fit svg >> nth=0", "#shared", "#list thead button >> nth=0"):
        page.locator(place).click()
        before = page.locator("#name").inner_text()
        page.keyboard.press("ArrowDown")
        assert page.locator("#name").inner_text() == f"c{int(before[1:]) + 1}"
    page.locator("#list [title=c7]").focus()
    page.keyboard.press("ArrowUp")
    expect(page.locator("#name")).to_have_text("c6")


def test_search_ignores_accents_and_finds_the_heading(report):
    page, _ = report(table_of(dict(zip(["Caféine", "5 µM", "12", "112"], responses(4), strict=True))))
    for query, found in {"CAFEINE": "Caféine", "5 μm": "5 µM", "5 uM": "5 µM", "curve 12": "Curve 12"}.items():
        page.get_by_role("searchbox").fill(query)
        expect(page.locator("#name")).to_have_text(found)
        assert len(names(page)) == 1


def test_text_in_the_table_can_be_selected(report):
    page, _ = report(long_table(6))
    start, end = (page.locator(own).bounding_box() for own in ("#list [title=c1]", "#list tr:nth-child(4) .wordy"))
    page.mouse.move(start["x"] + 1, start["y"] + 10)
    page.mouse.down()
    page.mouse.move(end["x"] + end["width"] - 2, end["y"] + 12, steps=5)
    page.mouse.up()
    assert all(name in page.evaluate("String(getSelection())") for name in ("c1", "c2", "c3"))
    expect(page.locator("#name")).to_have_text("c0")


def test_the_same_scale_is_the_same(report):
    source = long_table(300).with_columns(response=screen(300, 0).ravel())
    source[3, "response"] = 900
    page, _ = report(pl.concat([source, long_table(1).with_columns(curve=pl.lit("x"), dose=DOSES * 9)]))
    assert page.locator("#fit .off-scale").count() == 1
    axes = set()
    for name in ("c0", "c1", "c2", "c3", "x"):
        page.get_by_role("searchbox").fill(name)
        axes.add(tuple(page.locator(f"#fit svg > {kind}").first.get_attribute("d") for kind in (".grid", ".axis")))
    assert len(axes) == 1


def test_an_invalid_curve_shows_its_valid_points(report):
    source = long_table(3).cast(pl.String)
    source[13, "response"] = "OVER"
    page, _ = report(source)
    choose(page, "c1")
    shown = [float(tip.split(": ")[1].replace("−", "-")) for tip in page.locator("#fit .left-out").all_text_contents()]
    np.testing.assert_allclose(shown, np.delete(responses(3)[1], 3), rtol=1e-5)


def test_the_dose_for_a_response_is_marked_where_the_table_has_it(report):
    page, table = report(MIXED, dose_at=[30], controls=(100, 0))
    across = page.locator("#fit .point").evaluate_all("all => all.map(c => c.cx.baseVal.value)")
    ends = page.locator("#fit .call:has-text('Dose at 30') .crossing").evaluate_all(
        "all => all.map(c => c.cx.baseVal.value)"
    )
    expected = table.select("dose_at_30_lower", "dose_at_30_upper").row(0)
    np.testing.assert_allclose(10 ** np.interp(ends, across, np.log10(DOSES)), expected, rtol=1e-4)
    assert page.locator("#fit .response").count() == 1


def test_one_count_of_active_curves_and_every_group_defined(report):
    page, table = report(pl.concat([MIXED, table_of({"dead": NOISE})]), controls=(100, 0))
    active = table.filter(pl.col("activity").is_in(["dose dependent", "active at every dose", "active"]))
    assert active["activity"].n_unique() > 1
    groups = dict(text.rsplit(maxsplit=1) for text in map(str.strip, page.locator(".group").all_text_contents()))
    assert groups["active"] == str(active.height) and "dose dependent" not in groups
    assert all(f"{label.capitalize()}:" in page.locator("#guide").inner_text() for label in groups)


def test_the_address_keeps_the_curve_search_sort_and_groups(report):
    page, _ = report(long_table(200))
    page.get_by_role("searchbox").fill("c1")
    page.get_by_role("button", name="measured").first.click()
    for _ in range(2):
        page.locator("#list thead").get_by_role("button", name="EC50").click()
    page.get_by_role("button", name="Next page").click()
    page.keyboard.press("ArrowDown")
    seen = names(page), page.locator("#name").inner_text(), page.locator("#found").inner_text()
    page.wait_for_url(f"**curve={seen[1]}&**")
    page.reload()
    page.locator("#name").wait_for()
    assert (names(page), page.locator("#name").inner_text(), page.locator("#found").inner_text()) == seen
    page.evaluate("location.hash = 'curve=absent&sort=absent&Fit=absent'")
    expect(page.locator("#name")).to_have_text("c0")


def test_the_listed_rows_export_and_a_picture_saves(report):
    labels = ["=1+1", 'two\nlines, "quoted"', *(f"c{i}" for i in range(38))]
    page, table = report(table_of(dict(zip(labels, responses(40), strict=True))))
    page.locator("#list thead").get_by_role("button", name="EC50").click()
    rows, expected = pl.read_csv(saved(page, "Export CSV")), table.sort("potency")
    assert rows["curve"].to_list() == expected["curve"].replace("=1+1", "'=1+1").to_list()
    np.testing.assert_allclose(rows["pEC50"], expected["pEC50"], rtol=1e-5)
    page.get_by_role("searchbox").fill("c1")
    assert pl.read_csv(saved(page, "Export CSV")).height == 11
    assert "c1" in ElementTree.fromstring(saved(page, "as SVG")).itertext()
    pixels = imread(io.BytesIO(saved(page, "Save picture")))
    assert pixels.shape[1] > 1000 and pixels[..., :3].std() > 0.05


def test_dose_zero_and_a_single_curve(report):
    page, _ = report({"dose": np.r_[0, DOSES], "response": np.r_[100, responses(1)[0]]})
    expect(page.locator("#curves")).to_be_hidden()
    ticks = page.locator("#fit text").all_text_contents()
    assert {"0", "0.01", "1"} <= set(ticks)
    across = page.locator("#fit .point").evaluate_all("all => all.map(c => c.cx.baseVal.value)")
    assert len(across) == 11 and 0 < across[0] < across[1]


def test_ten_thousand_curves_stay_small_and_in_order(report):
    # Curves of two lengths are fitted in separate chunks, and must find their rows again.
    short = (pl.col("curve").str.ends_with("7")) & (pl.col("dose") < 0.005)
    page, table = report(long_table(10_000).filter(~short))
    assert Path("r.html").stat().st_size < 6_000_000
    assert page.locator("*").count() < 1_000
    for row in (9997, 5000):
        page.get_by_role("searchbox").fill(f"c{row}")
        assert page.locator("#fit .point").count() == table["points"][row]
        assert page.locator("#list td.number").last.inner_text() == number(table["top_response"][row])
        last = page.locator("#fit .point title").last.text_content().replace("−", "-")
        assert float(last.split(": ")[1]) == pytest.approx(responses(10_000)[row, -1], 1e-5)


def test_heat_maps_show_each_well_and_lead_to_its_curve(report):
    wells = simulated(2, rows=8).with_columns(pl.col("plate").replace("P2", HOSTILE[1]))
    wells = wells.with_columns(wells["signal"].scatter(96, 0.0))
    with pytest.warns(UserWarning, match="1 failed"):
        page, table = report(wells, controls=("DMSO", "blank"))
    expect(page.locator("#plate h3")).to_have_text(f"Plate {HOSTILE[1]}")  # the failed one comes first
    expect(page.locator("#plate li")).to_contain_text("under 0.4")
    page.locator(".thumbnails button").first.click()
    tips = page.locator("#plate .well").all_text_contents()
    expected = hm.read_plates(wells, controls=("DMSO", "blank")).wells.filter(plate="P1", well="B3")["response"][0]
    assert len(tips) == 96 and tips[0].startswith("A1, no effect") and tips[14] == f"B3, C1: {expected:.1f}"
    page.locator("#plate .well").nth(14).click()
    expect(page.locator("#name")).to_have_text("C1")
    choose(page, "C8")
    expect(page.locator("#cautions li").first).to_contain_text("failed")
    assert "failed" in table["comment"][8] and "failed" not in page.locator("#findings").text_content()
    assert not spoilt(page)
