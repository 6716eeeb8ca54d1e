"""Read a table of curves, in any layout."""

from collections.abc import Iterator, Mapping
from itertools import chain

from halfmax.files.batches import Curves
from halfmax.files.censoring import NumberOrColumn
from halfmax.files.gathering import Gathering
from halfmax.files.layout import Choices, find_layout
from halfmax.files.names import CURVE_TIERS, DOSE, LOG_DOSE, RESPONSE
from halfmax.files.responses import Stated, noise_of
from halfmax.files.sources import read_parts
from halfmax.files.table import Columns, Table, as_list
from halfmax.files.titles import with_titles
from halfmax.files.totals import without_totals
from halfmax.units import unit_named

# The options that every analysis of curves passes on as they are.
TABLE_OPTIONS = "dose", "response", "exclude", "ignore", "log_dose", "layout", "sheet", "decimal", "encoding"


def read_curves(
    source: object,
    *,
    curve: Columns = None,
    apart: Columns = None,
    dose: str | None = None,
    response: Columns = None,
    inputs: Mapping[str, str] | None = None,
    weights: str | None = None,
    sigma: str | None = None,
    trials: NumberOrColumn = None,
    loq: NumberOrColumn = None,
    uloq: NumberOrColumn = None,
    noise: str | None = None,
    exclude: Columns = None,
    ignore: Columns = None,
    log_dose: bool = False,
    dose_unit: str | None = None,
    one_unit: bool = False,
    with_rows: bool = False,
    layout: str | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Curves:
    """Read the curves of anything that `read_table` takes. Columns that are not named are found by their headers.

    curve: an empty one makes one curve of all rows.
    apart: further columns that name the curves, after those of `curve` or those that are found.
    response: several are replicates, or with `layout="wide"` curves. With `layout="rows"` the column names are doses.
    inputs: by name, the columns of a formula's inputs other than the dose.
    weights, sigma: columns.
    trials: the totals that the responses are counts or proportions of: a column, or one number for all rows.
    loq, uloq: the limits that cells such as BLQ and ALQ stand for: a column, or one number.
    noise: the one that will be fitted. Under one of counts, the responses must be counts. Under one of measurements,
        counts with totals become proportions.
    exclude: columns that mark rows to leave out.
    ignore: columns to do without.
    log_dose: the doses are base-10 logarithms.
    dose_unit: the unit of doses that state none. The others are converted to it.
    one_unit: convert between curves too, and not only within each.
    with_rows: keep each point's row, as `Curves.rows`.
    """
    keys = None if curve is None else as_list(curve)
    stated = Stated(trials, loq, uloq, [noise_of(noise)])
    named = keys, dose, as_list(response), inputs or {}, weights, sigma, as_list(exclude)
    chosen = Choices(*named, log_dose, layout, stated, as_list(apart))
    parts = curve_parts(source, keys, dose, response, ignore, sheet=sheet, decimal=decimal, encoding=encoding)
    first = next(parts)
    roles = find_layout(first, chosen)
    unit = None if dose_unit is None else unit_named(dose_unit)
    gathering = Gathering(first, roles, log_dose, unit, with_rows)
    parts = chain([first], parts)
    del first  # a part is large
    for table in without_totals(parts, across=bool(roles.across)):
        if table.frame.height:
            gathering.add(table)
    return gathering.finish(table.notes, may_pool=keys is not None, one_unit=one_unit)


def curve_parts(
    source: object,
    curve: Columns = None,
    dose: str | None = None,
    response: Columns = None,
    ignore: Columns = None,
    *,
    sheet: str | int | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Iterator[Table]:
    expect = [*(as_list(curve) or chain(*CURVE_TIERS)), *(as_list(response) or RESPONSE)]
    expect += [dose] if dose else DOSE + LOG_DOSE
    parts = with_titles(read_parts(source, expect, sheet=sheet, decimal=decimal, encoding=encoding))
    return (part.without(as_list(ignore)) for part in parts)
