import os
from contextlib import suppress
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dicesim.core.errors import DicesimError
from dicesim.core.measures.outcome import Distribution, Histogram
from dicesim.core.measures.record import Record
from dicesim.core.measures.tally import Moments, Sums
from dicesim.store import segment
from dicesim.store.folder import Folder
from dicesim.store.ledger import DAMAGED, SEGMENTS, Ledger
from tests.support import flip_a_bit


def record(trials):
    """A stand-in for deterministic trials: the totals follow from the count."""
    return Record(trials, {"x": Histogram.of(np.arange(trials) % 7)})


def assert_sound(ledger):
    assert not ledger.damaged
    for stored in ledger.records.values():
        assert stored.totals == record(stored.trials).totals


@given(
    st.sets(st.integers(-(2**63), 2**63 - 1), min_size=1, max_size=5),
    st.lists(st.integers(0, 10**50), max_size=3),
    st.text('a \n"骰'),
)
def test_a_segment_gives_back_what_was_put_in(outcomes, sums, failure):
    values = np.array(sorted(outcomes), np.int64)
    totals = {
        "a": Histogram(values, np.arange(len(values)) + 10**14, values[::-1]),
        "b": Sums((*sums,), (*sums,)),
    }
    chances = np.full(len(values), 1e-300)
    answers = {"a": Distribution(values, chances, 1e-16), "b": Moments(chances, chances * np.nan)}
    decoded = segment.decode_segment(segment.encode_segment({"k": Record(9, totals, 2, answers, failure)}))[
        "k"
    ]
    assert (decoded.trials, decoded.totals, decoded.solver_version, decoded.failure) == (
        9,
        totals,
        2,
        failure,
    )
    np.testing.assert_array_equal(decoded.answers["a"].values, values)
    np.testing.assert_array_equal(decoded.answers["a"].probabilities, chances)
    assert decoded.answers["a"].truncated == 1e-16
    assert np.isnan(decoded.answers["b"].std_devs).all()


class Cut(BaseException):
    pass


@pytest.mark.slow
def test_the_ledger_survives_a_cut_at_each_of_its_writes(monkeypatch):
    def work(ledger, saved):
        for step in range(1, 7):
            ledger.update("ab"[step % 2], record(10 * step))
            ledger.save()
            saved["ab"[step % 2]] = 10 * step
            if step % 3 == 0:
                ledger.compact()

    for cut_at in count():
        folder, saved, calls = Folder(f"cut-{cut_at}"), {}, count()

        def cutting(call, calls=calls, cut_at=cut_at):
            def wrapped(*arguments, **options):
                if next(calls) >= cut_at:  # Nothing happens after a power cut, not even cleaning up.
                    raise Cut
                return call(*arguments, **options)

            return wrapped

        with monkeypatch.context() as patch, suppress(Cut):
            for name in ("fsync", "replace", "unlink", "mkdir", "rmdir"):
                patch.setattr(os, name, cutting(getattr(os, name)))
            work(Ledger(folder), saved)
            break
        survivor = Ledger(folder)
        assert_sound(survivor)
        assert all(survivor[key].trials >= trials for key, trials in saved.items())
        work(survivor, {})
        assert {key: stored.trials for key, stored in Ledger(folder).records.items()} == {"a": 60, "b": 50}
    assert cut_at > 50


def test_two_drivers_count_nothing_twice_and_lose_nothing():
    first, second = Ledger(Folder("out")), Ledger(Folder("out"))
    for ledger, key, trials in [(first, "a", 30), (second, "a", 20), (second, "b", 5), (first, "c", 9)]:
        ledger.update(key, record(trials))
        ledger.save()
        ledger.compact()
    second.compact()
    merged = Ledger(Folder("out"))
    assert_sound(merged)
    assert {key: stored.trials for key, stored in merged.records.items()} == {"a": 30, "b": 5, "c": 9}


def test_a_reader_follows_a_compaction_that_happens_under_it():
    writer = Ledger(Folder("out"))
    for key in "abc":
        writer.update(key, record(5))
        writer.save()

    class Overtaken(Folder):
        def read(self, name):
            writer.compact()
            return super().read(name)

    assert set(Ledger(Overtaken("out")).records) == set("abc")


@pytest.mark.parametrize("position", np.linspace(0, 1, 9))
def test_a_flipped_bit_is_found_and_the_segment_kept_aside(position):
    ledger = Ledger(Folder("out"))
    ledger.update("a", record(50))
    ledger.save()
    (path,) = Path("out", SEGMENTS).iterdir()
    flip_a_bit(path, position)
    reader = Ledger(Folder("out"))
    assert (reader.damaged, reader["a"].trials) == ([path.name], 0)
    reader.set_damaged_aside()
    assert Path("out", DAMAGED, path.name).exists()
    assert not Ledger(Folder("out")).damaged


def test_a_compacted_ledger_survives_damage_to_either_copy():
    ledger = Ledger(Folder("out"))
    ledger.update("a", record(50))
    ledger.compact()
    for path in Path("out", SEGMENTS).iterdir():
        flip_a_bit(path)
        assert Ledger(Folder("out"))["a"].trials == 50
        flip_a_bit(path)


def test_a_newer_format_is_refused_and_not_taken_for_damage(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Histogram, "format_version", lambda _: 99)
        ledger = Ledger(Folder("out"))
        ledger.update("a", record(5))
        ledger.save()
    with pytest.raises(DicesimError, match="Upgrade"):
        Ledger(Folder("out"))
