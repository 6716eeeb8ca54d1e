"""The readings in an instrument's export, by way of allotropy."""

import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from halfmax.errors import InputError, unknown_name
from halfmax.files.cells import file_kind
from halfmax.files.names import fold

_MEASURES = ("absorbance", "fluorescence", "luminescence")
_SCHEMA = {"plate": pl.String, "well": pl.String, "channel": pl.String, "value": pl.Float64, "text": pl.String}

Reading = tuple[str, str, str, float | None, str | None]


def read_export(path: Path, instrument: str, encoding: str | None) -> pl.DataFrame:
    """A row for each well and channel. `instrument` is "auto", or part of a vendor's name in allotropy."""
    file_kind(path)
    try:
        from allotropy.parser_factory import Vendor
        from allotropy.to_allotrope import allotrope_from_file
    except ImportError:
        raise InputError("`instrument` needs allotropy. Install it: pip install allotropy") from None
    vendors = {vendor.name.lower(): vendor for vendor in Vendor}
    named = [name for name in vendors if fold(instrument) in fold(name)]
    if instrument != "auto" and not named:
        raise unknown_name("instrument", instrument, ["auto", *vendors])
    vendor = None if instrument == "auto" else vendors[min(named, key=len)]
    try:
        document = allotrope_from_file(str(path), vendor, encoding=encoding or "chardet")
    except Exception as error:  # its parsers raise whatever a strange file leads them to
        raise InputError(
            f"allotropy cannot read {path.name} ({str(error)[:300]}). "
            "Name the right `instrument`, or save the readings as a plain grid and leave `instrument` out."
        ) from error
    readings = readings_of(document)
    if readings.is_empty():
        raise InputError(f"{path.name} holds no single reading for each well. Export an end point or a slope.")
    return readings


def readings_of(document: dict[str, Any]) -> pl.DataFrame:
    """From an Allotrope plate reader document: each measurement, and each value calculated from one well alone."""
    reader = document.get("plate reader aggregate document", {})
    readings: list[Reading] = []
    places = {}
    for entry in reader.get("plate reader document", ()):
        for measurement in entry["measurement aggregate document"]["measurement document"]:
            sample = measurement["sample document"]
            place = sample.get("well plate identifier", ""), sample.get("location identifier", "")
            places[measurement["measurement identifier"]] = place
            readings += [(*place, *reading) for reading in _measured(measurement)]
    calculated: dict[str, list[Reading]] = defaultdict(list)
    for item in reader.get("calculated data aggregate document", {}).get("calculated data document", ()):
        sources = item.get("data source aggregate document", {}).get("data source document", ())
        wells = {places.get(source["data source identifier"]) for source in sources}
        name, value = item["calculated data name"], item["calculated result"]["value"]
        if len(wells) == 1 and (well := wells.pop()) and isinstance(value, int | float):
            calculated[name].append((*well, name, value, None))
    for own in calculated.values():
        if len({reading[:2] for reading in own}) == len(own):
            readings += own
    return pl.DataFrame(readings, _SCHEMA, orient="row")


def _measured(measurement: dict[str, Any]) -> Iterator[tuple[str, float | None, str | None]]:
    control = measurement["device control aggregate document"]["device control document"][0]
    settings = [control[key]["value"] for key in control if key.endswith("wavelength setting")]
    wavelengths = "/".join(f"{value:g}" for value in sorted(settings))
    errors = measurement.get("error aggregate document", {}).get("error document", ())
    for measure in _MEASURES:
        if measure in measurement:
            channel, value = f"{measure} {wavelengths}".strip(), measurement[measure]["value"]
            # allotropy writes -0.0, with an error beside it, for a reading such as OVRFLW.
            if not isinstance(value, int | float) or (errors and value == 0 and math.copysign(1, value) < 0):
                yield channel, None, str(errors[0]["error"] if errors else value)
            else:
                yield channel, value, None
