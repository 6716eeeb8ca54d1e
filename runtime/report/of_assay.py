"""The report of an assay with standard curves."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from halfmax.formatting import with_unit
from halfmax.plates import summary
from halfmax.plates.analysis import Assay
from halfmax.plates.quality import FLAGS
from halfmax.plots.pictures import Picture, Trace, curve_pictures
from halfmax.report.document import LINE_POINTS, Document, Figure, Part, Table, check_rows

_GUIDE = {
    "Concentration": "It is read from the mean signal of the replicates, and multiplied by the dilution. Its interval "
    "has the noise of both the sample and the standard curve.",
    "Across dilutions": "The weighted geometric mean of a sample's dilutions that have no flag. Linearity is the one "
    "that is furthest from the least dilute of them, as a percentage of it.",
    "Recovery and CV": "Recovery is the concentration found, as a percentage of the nominal one. The CV is that of the "
    "replicates' own concentrations.",
    "Flags": "A result with no flag can be reported.",
}


def _table(title: str, rows: list[dict[str, str]]) -> Table:
    return Table(title, rows, [bool(row["flag"]) and row.get("standard") != "0" for row in rows])


def _with_samples(picture: Picture, samples: pl.DataFrame) -> Picture:
    """Each at its concentration in the well, unless that lies outside the standards."""
    standards = picture.traces[0]._replace(name="standards")
    wells = samples.filter(pl.col("role").is_in(["unknown", "control"])).select(
        x=pl.col("concentration") / pl.col("dilution"), y="signal"
    )
    ends = standards.line[0][standards.line[0] > 0 if picture.log_dose else slice(None)][[0, -1]]
    x, y = wells.filter(pl.col("x").is_between(*ends.tolist())).to_numpy().T
    return picture._replace(traces=[standards, Trace("samples, in the well", x, y, 0 * x, (np.empty(0), np.empty(0)))])


def _plates(result: Assay) -> Iterator[Part]:
    samples, pictures = result.samples.partition_by("plate", as_dict=True), curve_pictures(result.fit, LINE_POINTS)
    for index, (plate, picture) in enumerate(zip(result.plates.iter_rows(named=True), pictures, strict=True)):
        own = samples[plate["plate"],]
        picture = picture._replace(x_label=with_unit("Concentration", result.unit), y_label="Signal")
        lines = [line for line in summary.curve_lines(result, index, plate) if line != plate["reason"]]
        yield Part(
            f"Plate {plate['plate']}" if plate["plate"] else "The plate",
            lines,
            [plate["reason"]] if plate["reason"] else [],
            [Figure("Standard curve", _with_samples(picture, own))] if picture.traces[0].x.size else [],
            [
                _table("Standards", summary.standard_cells(own)),
                _table("Each dilution", summary.sample_cells(result, own) if result.has_series else []),
            ],
        )


def assay_document(result: Assay) -> Document:
    check_rows(result.samples.height)
    first = (
        summary.series_cells(result, result.combined)
        if result.has_series
        else summary.sample_cells(result, result.samples)
    )
    plates = (
        result.combined if result.has_series else result.samples.filter(pl.col("role").is_in(["unknown", "control"]))
    )["plate"]
    rows = [{"plate": plate * (result.plates.height > 1), **row} for plate, row in zip(plates, first, strict=True)]
    counts, found = [line.strip() for line in summary.counts(result)], set(result.samples["flag"])
    failed = [line for line in counts if line.startswith("Plates that failed")]
    meanings = "".join(f" {name}: {words}." for name, words in FLAGS.items() if name in found)
    guide = {
        term: words + meanings * (term == "Flags")
        for term, words in _GUIDE.items()
        if result.has_series or term != "Across dilutions"
    }
    results = Part("Results", counts[len(failed) :], failed, tables=[_table("", rows)])
    model = result.fit.model
    return Document(
        f"Concentrations from the {model.name} standard curve" + f": {model.formula}" * bool(model.formula),
        result.notes,
        [results, *_plates(result)],
        guide,
    )
