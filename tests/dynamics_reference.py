"""Dosing records and differential equations, solved the plain way: by SciPy, with every dose written out."""

from functools import cache

import numpy as np
from scipy.integrate import solve_ivp

ITEMS = "amt", "rate", "cmt", "addl", "ii", "ss", "evid"
_EARLIER_DOSES = 24  # that stand for a steady state


@cache
def _code(text):
    return compile(str(text).replace("^", "**"), "formula", "eval")


def _value(text, names):
    return eval(_code(text), {"exp": np.exp, "cos": np.cos, "log": np.log}, names)


def solve(declared, params, doses, times, rtol=1e-13):
    """{stream: its values}. `declared` has a JointModel's arguments, and each dose is a dict of NONMEM's items."""
    states = list(declared["states"])

    def known(time, y):
        names = params | dict(zip(states, y, strict=True)) | {"time": time}
        for name, text in (declared.get("definitions", {}) | declared["streams"]).items():
            names[name] = _value(text, names)
        return names

    changes = []  # time, state, what is added to it, and what to its inflow
    for dose in doses:
        state, rate = int(dose.get("cmt", 1)) - 1, dose.get("rate", 0)
        lag, share = (
            _value(declared.get(key, {}).get(states[state], usual), params)
            for key, usual in (("lag", 0), ("bioavailability", 1))
        )
        for k in range(-_EARLIER_DOSES * dose.get("ss", 0), 1 + dose.get("addl", 0)):
            start, amount = dose.get("time", 0) + k * dose.get("ii", 0) + lag, share * dose["amt"]
            changes += (
                [(start, state, 0, rate), (start + amount / rate, state, 0, -rate)]
                if rate
                else [(start, state, amount, 0)]
            )
    changes += [(time, -1, k, 0) for k, time in enumerate(times)]
    y = np.array([_value(declared.get("initial", {}).get(state, 0), params) for state in states], float)
    now, inflow, found = min(0, *(change[0] for change in changes)), np.zeros(len(states)), {}

    def rates(time, y):
        names = known(time, y)
        return [_value(text, names) for text in declared["states"].values()] + inflow

    for time, state, amount, rate in sorted(changes):
        if time > now:
            y, now = solve_ivp(rates, (now, time), y, "LSODA", rtol=rtol, atol=rtol / 100).y[:, -1], time
        if state < 0:
            found[amount] = known(time, y)
        else:
            y[state], inflow[state] = y[state] + amount, inflow[state] + rate
    return {name: np.array([found[k][name] for k in range(len(times))]) for name in declared["streams"]}


def records(doses, times, responses, subject=1):
    """The rows of a table, in which a sample at the time of a dose comes first."""
    blank = dict.fromkeys(ITEMS, 0) | {"subject": subject, "time": 0.0, "stream": None, "y": None}
    rows = [
        blank | {"time": t, "stream": name, "y": float(y)}
        for name, own in responses.items()
        for t, y in zip(times, own, strict=True)
    ]
    return sorted(rows + [blank | {"evid": 1} | dose for dose in doses], key=lambda row: row["time"])


def table(rows):
    return {name: [row.get(name) for row in rows] for name in rows[0]}


def study(declared, params, doses, times, noise=0.03, seed=0, subject=1):
    random, means = np.random.default_rng(seed), solve(declared, params, doses, times, 1e-9)
    responses = {name: own + noise * own.mean() * random.normal(size=own.size) for name, own in means.items()}
    return records(doses, times, responses, subject)
