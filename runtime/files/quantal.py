"""Decide whether a table holds counts, and in which columns. A number of replicates must never pass for a total."""

import re
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from halfmax.errors import InputError
from halfmax.files.censoring import NumberOrColumn, number_or_column
from halfmax.files.counts import COUNT, PERCENT, PROPORTION, Counting, ratio_share
from halfmax.files.names import RESPONSE, split_unit, words
from halfmax.files.readings import Readings
from halfmax.files.table import Table, listed

_EVENTS = {
    *["dead", "deaths", "died", "killed", "mortality", "mortalities", "affected", "incidence", "events", "cases"],
    *["responders", "responding", "responded", "successes", "positive", "positives", "tumours", "tumors", "infected"],
    *["immobile", "immobilised", "immobilized", "abnormal", "malformed", "germinated", "hatched"],
}
_OTHERS = {
    *["alive", "live", "living", "survivors", "survived", "surviving", "survival", "unaffected", "nonresponders"],
    *["failures", "mobile", "uninfected"],
}
_TALLIES = {"count", "counts", "colonies", "plaques", "offspring"}
_PROPORTIONS, _PERCENTS = {"proportion", "prop", "fraction", "frac"}, {"percent", "percentage", "pct"}
_SURE_TOTALS = {"trials", "exposed", "tested", "examined", "risk"}
_GROUP_SIZES = {"n", "treated", "animals", "subjects", "organisms", "size"}
_TOTALS = {*_SURE_TOTALS, "total", "totals"}
_FILLERS = {
    *["no", "nr", "num", "number", "of", "at", "after", "per", "sample", "group", "cells", "insects", "fish"],
    *["h", "hr", "hours", "d", "days"],
}
_OF_TOTALS = {*_TOTALS, *_GROUP_SIZES, *_FILLERS, "count"}
_OF_COUNTS = _EVENTS | _OTHERS | _TALLIES | _PROPORTIONS | _PERCENTS
_ANY_TOTAL, _ANY_COUNT = re.compile("|".join(_TOTALS | _GROUP_SIZES)), re.compile("|".join([*_OF_COUNTS, "^r$"]))
_PLAIN_RESPONSES = ["response", "responses", "resp", "y", "effect", "value", "dv"]  # the rest are measurements
# Of the readings other than none and all, the share that must be possible counts:
_LIKELY = 0.5  # under a header such as "dead", where the rest are taken for slips
_SUSPICIOUS = 0.9  # under one that says nothing


class Holds(IntEnum):
    """What a header says that its column holds. The first that a table has is its response."""

    events = 0
    others = 1
    share = 2
    tally = 3


class Asked(NamedTuple):
    """What the options say."""

    trials: float | str | None
    counts: bool  # whether the noise is one of counts
    totals: bool  # and one that needs their totals


def given_trials(table: Table, trials: NumberOrColumn) -> float | str | None:
    found = None if trials is None else number_or_column(table, "trials", trials)
    if isinstance(found, float) and not (found >= 1 and found.is_integer()):
        raise InputError(f"`trials` must be a whole number of 1 or more, or a column's name, not {found:g}.")
    return found


def _said(table: Table, column: str) -> set[str]:
    return {word for word in words(split_unit(table.headers[column])[0]) if not word.isdigit()}


def _stated_whole(table: Table, column: str) -> int:
    header = table.headers[column] + " " + table.units.get(column, "")
    if "%" in header or not _PERCENTS.isdisjoint(words(header)):
        return PERCENT
    return COUNT if _PROPORTIONS.isdisjoint(words(header)) else PROPORTION


def _holds(table: Table, column: str) -> Holds | None:
    said = _said(table, column) - _FILLERS - _TOTALS - _GROUP_SIZES - {"rate", "cumulative"}
    if not said <= _OF_COUNTS:
        return Holds.events if table.headers[column] == "r" else None
    if said and _stated_whole(table, column):
        return Holds.share
    kinds = {Holds.events: _EVENTS, Holds.others: _OTHERS, Holds.tally: _TALLIES}
    return next((kind for kind, names in kinds.items() if said & names), None)


def total_columns(table: Table, free: Sequence[str]) -> list[str]:
    """A column called N may count replicates, so a name such as total comes first."""
    said = {column: _said(table, column) for column in table.mentioning(_ANY_TOTAL, free)}
    known = {column: own for column, own in said.items() if own <= _OF_TOTALS and own != {"size"}}
    tiers = ([column for column, own in known.items() if own & names] for names in (_TOTALS, _GROUP_SIZES))
    found = ([column for column in tier if table.holds_numbers(column) or not table.sample(column)] for tier in tiers)
    return next(filter(None, found), [])


def _whole(table: Table, responses: Sequence[str], total: float | str | None, mixed: bool) -> int:
    """Proportions show themselves by their values. Percentages do not: 15 of 20 is a count too."""
    if mixed and not isinstance(total, str):
        return COUNT  # nothing shows which rows to judge by
    if stated := _stated_whole(table, responses[0]):
        return stated
    if any(cell.endswith("%") for cell in table.sample(responses[0])):
        return PERCENT
    values = Readings.of(table, list(responses)).values
    if isinstance(total, str):
        values = values[:, Readings.of(table, [total]).values[0] > 1]
    is_share = np.count_nonzero((values > 0) & (values < 1)) > np.count_nonzero(values > 1)
    return PROPORTION if is_share and total != 1 else COUNT


def _possible(table: Table, responses: Sequence[str], counting: Counting) -> float:
    """Of the readings with a total, other than none and all, the share that are possible counts."""
    readings = Readings.of(table, list(responses))
    totals, values = counting.totals(readings), readings.values
    telling = (totals > 0) & (abs(values) > 0) & (values != (counting.whole or totals))
    counting.read(readings, totals)
    return float(np.mean(~np.isnan(values[telling]))) if telling.any() else float((totals > 0).any())


def count_columns(table: Table, free: Sequence[str], asked: Asked) -> list[str]:
    """In a table with no column called response, the one with counts, if the options or the other columns say so."""
    kinds = {
        column: kind for column in table.mentioning(_ANY_COUNT, free) if (kind := _holds(table, column)) is not None
    }
    found = [column for column, kind in kinds.items() if kind == min(kinds.values())]
    if not found:
        return []
    rest = [column for column in free if column not in found]
    if not (asked.trials or asked.counts or total_columns(table, rest) or ratio_share(table, found) > _LIKELY):
        others = _others(table, found, rest)
        return found if others and _possible(table, found, Counting(others=others)) >= _LIKELY else []
    if len({table.headers[column] for column in found}) > 1:
        raise table.error(
            f"Each of {listed(found)} could hold the counts. Choose one with `response`, or list replicates there. "
            "For a curve each, set `layout` to 'wide' and name the `trials`."
        )
    return found


def _others(table: Table, responses: Sequence[str], free: Sequence[str]) -> str:
    """The column of the living beside that of the dead, or the other way round."""
    own, pair = _holds(table, responses[0]), {Holds.events, Holds.others}
    found = [column for column in free if own in pair and {own, _holds(table, column)} == pair]
    return found[0] if len(found) == len(responses) == 1 else ""


def find_counting(
    table: Table,
    responses: Sequence[str],
    free: Sequence[str],
    asked: Asked,
    *,
    by_header: bool = False,
    mixed: bool = False,
) -> Counting | None:
    """None for measurements.

    by_header: whether `count_columns` chose the responses, which no reading of them can then overrule.
    mixed: whether only some rows may be counts, as in a table of several streams.
    """
    if asked.counts and not asked.totals:
        if asked.trials:
            raise InputError("This noise is for counts with no total. Leave out `trials`, or set `noise` to binomial.")
        return Counting()
    if ratio_share(table, responses) > (0 if mixed else _LIKELY):
        return Counting(asked.trials, ratios=True)
    totals = [asked.trials] if asked.trials else total_columns(table, free)
    others = "" if totals else _others(table, responses, free)
    if not (totals or others):
        if asked.totals:
            raise table.error("This noise needs each count's total. Give `trials`: a column's name, or one number.")
        return None
    total = next(iter(totals), None)
    is_sure = bool(asked.trials or asked.totals or by_header)
    is_named = all(_holds(table, column) is not None for column in responses)
    if not (is_sure or is_named or _may_be_counts(table, responses, str(total))):
        return None
    counting = Counting(total, others, COUNT if others else _whole(table, responses, total, mixed))
    says_so = is_named or not _SURE_TOTALS.isdisjoint(_said(table, total) if isinstance(total, str) else ())
    if not is_sure and _possible(table, responses, counting) < (_LIKELY if says_so else _SUSPICIOUS):
        return None
    if len(totals) > 1:
        raise table.error(f"Each of {listed(list(map(str, totals)))} could hold the totals. Choose one with `trials`.")
    if not (is_sure or says_so):
        raise table.error(
            f"{responses[0]!r} may hold {'proportions' if counting.whole else 'counts'} out of {total!r}, or "
            f"measurements. For the first, name {total!r} with `trials`. For the second, dismiss it with `ignore`."
        )
    return counting


def _may_be_counts(table: Table, responses: Sequence[str], total: str) -> bool:
    """Not under a name such as mean or signal, nor beside a total that is a reading itself, as total binding is."""
    measured = set(table.matching(RESPONSE)) - set(table.matching(_PLAIN_RESPONSES))
    is_reading = _said(table, total) & {"total", "treated"} and table.holds_readings(total)
    return measured.isdisjoint(responses) and not is_reading


def check_not_inputs(table: Table, response: str, inputs: Iterable[str], found: Counting | None) -> None:
    """A Hill slope is often called n, and would then be read from the column of totals."""
    if found is None and _holds(table, response) is not None:
        for column in total_columns(table, list(inputs)):
            raise table.error(
                f"The column {column!r} seems to hold the counts' totals, but the formula names it too. Name it with "
                "`trials`, or for an input, call it something else in the table and the formula."
            )


def planned_counting(table: Table, free: Sequence[str], asked: Asked) -> Counting | None:
    """For a table with no responses yet, where only the options can say that they will be counts."""
    totals = [asked.trials] if asked.trials else total_columns(table, free) if asked.totals else []
    return Counting(totals[0]) if totals else None


def restated(table: Table, free: Sequence[str]) -> list[str]:
    """Further columns of counts and totals, such as a percentage worked out from those that are used."""
    return [column for column in free if _holds(table, column) is not None]
