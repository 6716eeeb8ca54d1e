"""Threads, interrupts and forks."""

import multiprocessing
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor
from itertools import count, islice

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from polars.testing import assert_frame_equal
from screens import DOSES, long_table, responses

import halfmax as hm
from halfmax.files import forks
from halfmax.parallel import in_threads, map_chunks


@pytest.mark.parametrize("threads", [1, 3])
def test_results_are_in_order_and_items_are_drawn_lazily(threads):
    items = count()
    assert list(islice(map_chunks(lambda n: n * n, items, threads), 50)) == [n * n for n in range(50)]
    assert next(items) < 100


def test_a_failure_returns_at_once_and_stops_work_under_way():
    started, released, ended = (threading.Event() for _ in range(3))
    outcome = []

    def work(item):
        if item == "fails":
            started.wait(30)
            raise KeyboardInterrupt
        started.set()
        released.wait(30)
        try:
            outcome.append(in_threads(abs, [1, 2], 2))
        except CancelledError:
            outcome.append("stopped")
        ended.set()

    with pytest.raises(KeyboardInterrupt):
        in_threads(work, ["fails", "slow"], 2)
    assert not outcome
    released.set()
    ended.wait(30)
    assert outcome == ["stopped"]


def test_calls_from_several_threads_match_calls_in_turn():
    def table(model):
        return hm.fit_table(long_table(250), model, threads=2)

    models = ["4pl", "emax", "4pl", "emax"]
    with ThreadPoolExecutor(4) as pool:
        for model, together in zip(models, list(pool.map(table, models)), strict=True):
            assert_frame_equal(together, table(model), check_exact=True)


def test_one_fit_answers_several_threads():
    shared, alone = (hm.fit("4pl", DOSES, responses(100)) for _ in range(2))
    questions = [("A", 0.9), ("C", 0.95), ("C", 0.9), ("B", 0.99)]
    with ThreadPoolExecutor(4) as pool:
        for question, found in zip(questions, pool.map(lambda own: shared.interval(*own), questions), strict=True):
            assert_array_equal(list(found), list(alone.interval(*question)))


def upper_ends():
    return hm.fit("4pl", DOSES, responses(300), threads=2).interval("C").upper


def table_or_refusal(source):
    try:
        return hm.fit_table(source).height
    except hm.InputError as error:
        return str(error)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_fork_fits_and_never_hangs_on_a_table(monkeypatch):
    monkeypatch.setattr(forks, "_PATIENCE_SECONDS", 0.5)
    source = {"dose": DOSES, "response": responses(1)[0]}
    expected = upper_ends()
    hm.fit_table(source)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(upper_ends).get(120), expected)
        answer = pool.apply_async(table_or_refusal, [source]).get(120)
        assert answer == 1 or "spawn" in answer
