"""The columns that tell the runs of an experiment apart."""

from collections.abc import Sequence

from halfmax.files.table import Columns, Table, as_list


def _numbered(*names: str) -> list[str]:
    return [f"{name} {ending}" for name in names for ending in ("", "id", "no", "number", "name")]


RUNS, PLATES = _numbered("run", "experiment", "exp", "assay run", "day"), [*_numbered("plate"), "barcode"]
OCCASIONS = ["date", "assay date", "run date", *_numbered("biological replicate", "bio rep")]


def run_columns(table: Table, named: Columns, tiers: Sequence[Sequence[str]], taken: Columns = None) -> list[str]:
    """Those that the user named, or else those of the first tier of usual names that has any not `taken`."""
    if named is not None:
        return [table.column("run", name) for name in as_list(named)]
    others = {column for name in as_list(taken) for column in table.called(name)}
    return next(filter(None, ([own for own in table.matching(tier) if own not in others] for tier in tiers)), [])
