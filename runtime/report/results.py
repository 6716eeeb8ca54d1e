"""`halfmax.write_report`."""

from collections.abc import Sequence

from halfmax.analyses.combined import CombinedPotency
from halfmax.analyses.judged import Potency
from halfmax.analyses.two_stage import Strategies
from halfmax.errors import InputError
from halfmax.files.cells import FilePath
from halfmax.inference.cutoff import check_level
from halfmax.plates.analysis import Assay
from halfmax.report.document import Document, write_document
from halfmax.report.of_assay import assay_document
from halfmax.report.of_fits import joint_document, potency_document
from halfmax.report.of_population import population_document
from halfmax.report.writing import check_report
from halfmax.results.joint_result import Result
from halfmax.results.population_fit import PopulationFit


def document_of(result: object, level: float, quantities: Sequence[str] = (), lines: Sequence[str] = ()) -> Document:
    if isinstance(result, Assay):
        return assay_document(result)
    if isinstance(result, Potency | CombinedPotency):
        return potency_document(result)
    both = result if isinstance(result, Strategies) else None
    fit, level = (both.joint, both.level) if both else (result, level)
    if isinstance(fit, Result):
        return joint_document(fit, level, quantities, lines, both)
    if isinstance(fit, PopulationFit):
        return population_document(fit, level, quantities, both)
    raise InputError(
        f"Give an assay, a relative potency, or a joint, group or population fit, not {type(result).__name__}. For a "
        "table of curves, give `report` to fit_table."
    )


def write_report(result: object, path: FilePath, *, level: float = 0.95, source: object = None) -> None:
    """One HTML page, for the result of `assay`, `relative_potency`, `fit_groups`, `fit_population` or a PK/PD fit.

    level: for a joint, group or population fit's intervals. The others have their own.
    source: the file that was read, which gives the page its title.
    """
    check_level(level)
    check_report(path, source)
    write_document(document_of(result, level), path, source)
