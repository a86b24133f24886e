"""Calibration beside other requests."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from pulsemem.dynamics.classifying import Snapshot, table
from pulsemem.graph.kinds.records import asking

from ....examples import FRUIT

ASKED = [{"grams": 9}], ["fruit"]


def test_requests_share_one_calibration_and_others_pass_meanwhile(memory, monkeypatch):
    memory.store_records(FRUIT)
    started, release, calibrated, calibrate = threading.Event(), threading.Event(), [], Snapshot.calibrate

    def slow(snapshot):
        if snapshot.plan.question.targets == ("fruit",):
            calibrated.append(snapshot.plan)
            started.set()
            assert release.wait(20)
        return calibrate(snapshot)

    monkeypatch.setattr(Snapshot, "calibrate", slow)
    with ThreadPoolExecutor(3) as pool:
        waiting = [pool.submit(memory.classify, *ASKED) for _ in range(3)]
        assert started.wait(20)
        assert memory.classify([{"fruit": "cherry"}], ["colour"])[0].predictions[0].value == "red"
        assert memory.records().total == len(FRUIT)
        release.set()
        assert [each.result()[0].predictions[0].value for each in waiting] == ["cherry"] * 3
    assert len(calibrated) == len(set(calibrated))


def test_a_request_is_answered_though_writes_outdate_every_calibration(memory, monkeypatch):
    memory.store_records(FRUIT)
    calibrate, grams = Snapshot.calibrate, itertools.count(1_000)

    def overtaken(snapshot):
        memory.store_records([{"grams": next(grams), "fruit": "melon"}])  # It would wait for ever under the lock.
        return calibrate(snapshot)

    monkeypatch.setattr(Snapshot, "calibrate", overtaken)
    assert memory.classify(*ASKED)[0].predictions[0].value == "cherry"


def test_a_batch_in_parts_equals_its_records_one_by_one(memory):
    memory.store_records(FRUIT)
    asked = [{"grams": grams} for grams in range(0, 1_200, 40)]
    assert memory.classify(asked, ["fruit"]) == [memory.classify([record], ["fruit"])[0] for record in asked]
    assert memory.classify([], ["fruit"]) == []


def test_a_long_batch_makes_each_calibration_once_even_if_few_are_kept(memory, monkeypatch):
    memory.store_records([dict.fromkeys("abcd", n + 0.5) for n in range(4)])
    calibrated, calibrate = [], Snapshot.calibrate
    monkeypatch.setattr(Snapshot, "calibrate", lambda snapshot: calibrated.append(snapshot.plan) or calibrate(snapshot))
    monkeypatch.setattr(table, "_KEPT_QUESTIONS", 1)
    monkeypatch.setattr(asking, "_LARGEST_PART", 2)
    asked = [{"abc"[n % 3]: n % 4 + 0.5} for n in range(60)]
    values = [each.predictions[0].value for each in memory.classify(asked, ["d"])]
    assert (len(calibrated), values) == (4, pytest.approx([n % 4 + 0.5 for n in range(60)], abs=0.3))
