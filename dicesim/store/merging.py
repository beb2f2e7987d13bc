"""Adds other folders' finished trials to a folder. Trial i of a cell is the same wherever it was run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from dicesim.core.errors import InputError
from dicesim.core.kept import KeptMark
from dicesim.core.measures.record import CHECKED_EDITION, Record
from dicesim.store.checking import checked
from dicesim.store.kept import copy_packs, kept_count, packs_of, without_lost_trials
from dicesim.store.learners import with_copied_learners
from dicesim.store.ledger import Ledger
from dicesim.store.migrations import Origin, origins
from dicesim.store.policies import read_policy, store_policy
from dicesim.store.revisions import readable_sweeps, required_sweep
from dicesim.store.storage import Storage
from dicesim.sweep.resolved import ResolvedSweep


class Gain(NamedTuple):
    cells: int
    trials: int
    other_cells: int
    """Among `cells`, those that the folder's latest sweep does not use."""
    damaged: list[str]
    other_choices: int
    """The cells that were passed over, since their trials followed other best choices or other learners."""
    other_python: int
    """The cells that were passed over, since another minor version of Python played them."""
    maybe_miscounted: int
    """The cells that were passed over, since an earlier release may have played them compiled."""


def merge_folders(storage: Storage, others: Sequence[Storage]) -> list[Gain]:
    sweep = required_sweep(storage)
    for other in others:
        if (model := required_sweep(other).model) != sweep.model:
            raise InputError(
                f"{other.location} holds results of {model}, not {sweep.model}, so nothing was merged."
            )
    ledger = Ledger(storage, sweep.keys)
    return [_merge(sweep, ledger, Ledger(other)) for other in others]


def _merge(sweep: ResolvedSweep, ledger: Ledger, theirs: Ledger) -> Gain:
    ledger.refresh(also=theirs.records)
    own = {key: cell for cell, key in enumerate(sweep.keys)}
    offer = _offer(sweep, ledger, theirs) if sweep.holds_code else _Offer(theirs.records)
    fitting = {key: record for key, record in offer.records.items() if _fits(record, ledger[key])}
    fitting |= without_lost_trials(theirs.storage, fitting)
    better = {
        key: replace(record, failure="", slow_trial="", kept=_kept_to_take(record, ledger[key]))
        for key, record in fitting.items()
        if _adds(record, ledger[key])
    }
    copy_packs(packs_of(better), theirs.storage, ledger.storage)
    for key, record in better.items():
        if record.learners:
            better[key] = with_copied_learners(record, theirs.storage, ledger[key], ledger.storage, key)
    for mark in {record.choices for record in better.values() if not record.learners}:
        if policy := read_policy(theirs.storage, mark):
            store_policy(ledger.storage, mark, policy)
    trials = sum(max(0, record.trials - ledger[key].trials) for key, record in better.items())
    for key, record in better.items():
        ledger.update(key, record)
        if key in own and not ledger[key].is_unchecked and not sweep.distrusts(ledger[key]):
            # One folder's trials have yet to meet the other's answers.
            ledger.update(key, checked(sweep, own[key], ledger[key]))
    ledger.compact()
    return Gain(
        cells=len(better),
        trials=trials,
        other_cells=len(better.keys() - own.keys()),
        damaged=theirs.damaged,
        other_choices=len(offer.records) - len(fitting),
        other_python=offer.other_python,
        maybe_miscounted=offer.maybe_miscounted,
    )


@dataclass
class _Offer:
    """The records that may be taken from another folder, and how many may not."""

    records: dict[str, Record]
    other_python: int = 0
    maybe_miscounted: int = 0


def _offer(sweep: ResolvedSweep, ledger: Ledger, theirs: Ledger) -> _Offer:
    """Sorts the cells of a user's game. Those that are offered state their Python, wherever they go."""
    ours = origins(ledger.storage, readable_sweeps(ledger.storage), ledger.records)
    sweeps_pythons = frozenset().union(*(ours[key].pythons for key in sweep.keys if key in ours))
    offer = _Offer({})
    for key, origin in origins(theirs.storage, readable_sweeps(theirs.storage), theirs.records).items():
        here = ours.get(key, Origin(sweeps_pythons))
        if origin.may_be_miscounted:
            offer.maybe_miscounted += 1
        elif len(origin.pythons | here.pythons) > 1:
            offer.other_python += 1
        else:
            record = replace(theirs[key], python=min(origin.pythons, default=""))
            offer.records[key] = _in_one_edition(ledger, key, record, here)
    return offer


def _in_one_edition(ledger: Ledger, key: str, record: Record, here: Origin) -> Record:
    """Returns the other folder's sound record, ranked so that it replaces only trials that may be wrong."""
    ours = ledger[key]
    if here.may_be_miscounted:
        return replace(record, edition=CHECKED_EDITION) if record.trials else record
    if record.choices.digest or ours.choices.digest:
        return record
    if ours.trials and ours.edition < record.edition:
        ledger.update(key, replace(ours, edition=record.edition))
    return replace(record, edition=max(record.edition, ours.edition))


def _fits(theirs: Record, ours: Record) -> bool:
    if theirs.edition != ours.edition:
        return theirs.edition > ours.edition
    if theirs.learners and not theirs.choices.digest:  # It has no trials, but perhaps some practice.
        return True
    return theirs.choices.digest == ours.choices.digest or not ours.trials


def _kept_to_take(theirs: Record, ours: Record) -> KeptMark | None:
    """Returns their mark, ranked to replace ours, unless ours has as many of the same trials."""
    is_alike = (theirs.edition, theirs.choices.digest) == (ours.edition, ours.choices.digest)
    if not theirs.kept or (is_alike and ours.kept and ours.kept.trials >= theirs.kept.trials):
        return None
    return theirs.kept._replace(attempt=ours.kept.attempt + 1 if ours.kept else 0)


def _adds(theirs: Record, ours: Record) -> bool:
    if kept_count(theirs) > kept_count(ours):
        return True
    if theirs.practice_games > ours.practice_games and (theirs.choices.digest or not ours.choices.digest):
        return True
    return (
        theirs.trials > ours.trials or theirs.solver_rank > ours.solver_rank or theirs.edition > ours.edition
    )
