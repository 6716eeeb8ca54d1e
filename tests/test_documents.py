"""The reports of assays, potencies, groups and joint fits in a real browser, and a screen's PDF."""

import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from pages import HOSTILE, spoilt
from screens import DOSES, MIXED, long_table
from typer.testing import CliRunner

import halfmax as hm
from halfmax.cli import app
from halfmax.formatting import number
from halfmax.report.sheets import Pen

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def opened(page):
    page.goto(Path("r.html").resolve().as_uri())
    page.locator("svg[role=img]").first.wait_for()
    return page


def first_table(page):
    return [row.locator("td").all_text_contents() for row in page.locator("tbody").first.locator("tr").all()]


@pytest.mark.parametrize(
    ("command", "column", "traces"),
    [
        ("assay elisa_dilutions.csv --combined", "concentration", 2),
        ("potency potency.csv --reference standard --out", "potency", 3),
        ("potency potency_plates.csv --reference standard --noise proportional --out", "potency", 3),
        ("groups potency.csv --shared A,B,D --out", "A", 3),
        ("joint oral_pkpd.csv --model oral-emax --strategy two-stage --out", "E0", 12),
    ],
)
def test_each_command_reports_what_its_table_holds(page, command, column, traces):
    name, file, *options = command.split()
    done = CliRunner().invoke(app, [name, str(EXAMPLES / file), *options, "t.csv", "--report", "r.html"])
    assert done.exit_code == 0 and opened(page).locator("h1").text_content() == file
    assert number(pl.read_csv("t.csv")[column][1]) in np.ravel(first_table(page))
    assert page.locator("svg[role=img]").first.locator(".trace").count() == traces
    assert not spoilt(page)


def test_names_stay_text_and_a_failed_sample_shows_no_number(page):
    names = dict(zip(["standard", "lot A", "degraded"], HOSTILE, strict=False))
    table = pl.read_csv(EXAMPLES / "potency_plates.csv").filter(plate=1).with_columns(pl.col("sample").replace(names))
    hm.write_report(hm.relative_potency("4pl", table, HOSTILE[0], noise="proportional"), "r.html")
    good, failed = first_table(opened(page))
    assert (good[0], good[3], failed[:4]) == (HOSTILE[1], "yes", [HOSTILE[2], "", "", "no"])
    assert (
        page.title() == "Results · halfmax report" and f"{HOSTILE[2]} (failed)" in page.locator(".key").text_content()
    )


def test_a_report_that_cannot_be_written_is_refused_before_the_fit():
    done = CliRunner().invoke(app, ["groups", str(EXAMPLES / "potency.csv"), "--out", "t.csv", "--report", "r.pdf"])
    assert done.exit_code == 2 and "with .html" in done.stderr and not list(Path().iterdir())
    with pytest.raises(hm.InputError, match="give `report` to fit_table"):
        hm.write_report(hm.fit("4pl", DOSES, 1 / (1 + DOSES)), "r.html")


def test_a_pdf_has_every_curve_with_its_call_in_order_of_rank(monkeypatch):
    texts, write = [], Pen.text
    monkeypatch.setattr(Pen, "text", lambda pen, x, y, text, *rest: (texts.append(text), write(pen, x, y, text, *rest)))
    mixed = MIXED.with_columns(pl.col("curve").replace("gap", "$a_{b$"))
    table = pl.concat([mixed, long_table(10).rename({"dose": "dose (µM)"})])
    results = hm.fit_table(table, controls=(100, 0), figures="f.pdf", error_bars="sd")
    content = Path("f.pdf").read_bytes()
    assert len(re.findall(rb"/Type /Page\b", content)) == 2 and b"/Type3" not in content
    names = [text for text in texts if text in results["curve"]]
    assert sorted(names) == sorted(results["curve"]) and names[-1] == "empty"
    assert names[0] == results.filter(potency_qualifier="=").sort("potency")["curve"][0]
    assert texts[texts.index("flat") + 1] == "EC50 > 10 µM, inactive" and "dose (µM)" in texts


def test_a_panel_puts_its_points_where_its_ticks_say(monkeypatch):
    ticks, dots, write = [], [], Pen.text
    monkeypatch.setattr(Pen, "points", lambda pen, x, y, *_: dots.append((x, y)))
    monkeypatch.setattr(
        Pen, "text", lambda pen, x, y, text, *rest: (ticks.append((text, x, y)), write(pen, x, y, text, *rest))
    )
    hm.fit_table({"dose": [0, 0.01, 0.1, 1, 10], "y": [100, 97, 50, 20, 3]}, figures="f.pdf")
    (x, y), places = dots[0], {text: (x, y + 2) for text, x, y in ticks}
    assert x[1:] == pytest.approx([places[text][0] for text in ("0.01", "0.1", "1", "10")])
    assert y[[0, 2]] == pytest.approx([places[text][1] for text in ("100", "50")])
