"""The HTML report, as it is written and as it behaves in a real browser."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect, sync_playwright
from polars.testing import assert_frame_equal
from screens import DOSES, long_table, responses
from typer.testing import CliRunner

import halfmax as hm
from halfmax.cli import app
from halfmax.inference.wording import number
from halfmax.report import page as report_page

NOISE = np.sin(np.arange(10) * 2)
HOSTILE = [
    "</script><script>document.title = 'run'</script>",
    "<img src=x onerror=\"document.title = 'run'\">",
    "{{ 7*7 }} & <!-- ${x} \\ '",
    "__proto__",
    "007",
    "薬 \u2028 💊" + "long" * 200,
]


def table_of(curves, doses=DOSES):
    rows = [(name, x, y) for name, own in curves.items() for x, y in zip(doses, own, strict=True)]
    return pl.DataFrame(rows, {"curve": pl.String, "dose (µM)": pl.Float64, "response": pl.Float64}, orient="row")


MIXED = table_of(
    {
        "measured": responses(1)[0],
        "weak": 100 / (1 + DOSES / 30) + NOISE,
        "flat": 100 + NOISE,
        "step": np.where(DOSES < 0.2, 100, 0) + np.array([0, 1, -1, 0, -1, 2, -2, 1, 0, 1]),
        "exact": np.full(10, 5.0),
        "empty": np.full(10, np.nan),
        "gap": np.r_[responses(2)[1, :-1], np.nan],
    }
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def report(browser):
    """Opens a table's report. Any error in the page, or any request but for the page itself, fails the test."""
    page, faults = browser.new_page(viewport={"width": 1300, "height": 900}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url.endswith("/r.html") or faults.append(request.url))

    def opened(*arguments, **options):
        table = hm.fit_table(*arguments, report="r.html", **options)
        page.goto(Path("r.html").resolve().as_uri())
        page.locator("#name").wait_for()
        return page, table

    yield opened
    page.close()
    assert not faults


def names(page):
    return page.locator("#list tbody th").all_text_contents()


def choose(page, name):
    page.locator(f"#list [title={name}]").dispatch_event("click")


def run(*arguments):
    return CliRunner().invoke(app, ["fit", *arguments], catch_exceptions=False)


def test_each_verdict_quotes_the_table(report):
    page, table = report(MIXED)
    measured, weak = table.head(2).iter_rows(named=True)
    estimate, lower, upper = (number(measured[name]) for name in ("C", "C_lower", "C_upper"))
    verdicts = {
        "measured": f"depends on the dose. The EC50 is {estimate} µM (95% interval {lower} to {upper})",
        "weak": f"Quote the EC50 as > {number(weak['C_lower'])} µM (the curve has not levelled off)",
        "flat": "do not show that the response depends on the dose. The data do not determine the EC50",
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


def test_the_command_and_python_write_the_same_page_and_table():
    MIXED.write_parquet("in.parquet")
    result = run("in.parquet", "--out", "out.parquet", "--report", "a.html")
    assert "Wrote out.parquet and a.html" in result.stdout
    assert_frame_equal(hm.fit_table("in.parquet", report="b.html"), pl.read_parquet("out.parquet"))
    assert Path("a.html").read_bytes() == Path("b.html").read_bytes()
    assert run("in.parquet", "--report", "c.html").stdout == run("in.parquet").stdout


@pytest.mark.parametrize(
    ("source", "target", "words"),
    [
        ("in.csv", "in.csv", "is the input"),
        ("in.csv", "link.html", "is the input"),
        ("in.csv", "r.xlsx", "with .html"),
        ("in.csv", "absent/r.html", "does not exist"),
        (".", "r.html", "not a folder"),
        ("large.csv", "r.html", "at most 3 curves, not 4. Fit them without --report"),
    ],
)
def test_refusals_come_first_and_write_nothing(source, target, words, monkeypatch):
    monkeypatch.setattr(report_page, "MOST_CURVES", 3)
    long_table(3).write_csv("in.csv")
    long_table(4).write_csv("large.csv")
    os.link("in.csv", "link.html")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run(source, "--out", "out.csv", "--report", target)
    assert result.exit_code == 2 and words in result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_failed_write_keeps_the_earlier_report(monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    Path("r.html").write_text("earlier")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(hm.InputError, match="No space left"):
        hm.fit_table(MIXED, report="r.html")
    assert os.listdir() == ["r.html"] and Path("r.html").read_text() == "earlier"


def test_a_report_does_not_load_matplotlib():
    code = "import sys, halfmax.report.page; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
