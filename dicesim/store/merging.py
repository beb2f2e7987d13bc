"""Adds other folders' finished trials to a folder. Trial i of a cell is the same wherever it was run."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from dicesim.core.errors import InputError
from dicesim.core.measures.record import Record
from dicesim.store.checking import checked
from dicesim.store.ledger import Ledger
from dicesim.store.policies import read_policy, store_policy
from dicesim.store.revisions import required_sweep
from dicesim.store.storage import Storage


class Gain(NamedTuple):
    cells: int
    trials: int
    other_cells: int
    """Among `cells`, those that the folder's latest sweep does not use."""
    damaged: list[str]
    other_choices: int
    """The cells that were passed over, since their trials followed other best choices."""


def merge_folders(storage: Storage, others: Sequence[Storage]) -> list[Gain]:
    sweep = required_sweep(storage)
    for other in others:
        if (model := required_sweep(other).model) != sweep.model:
            raise InputError(
                f"{other.location} holds results of {model}, not {sweep.model}, so nothing was merged."
            )
    ledger, own, gains = Ledger(storage, sweep.keys), {key: cell for cell, key in enumerate(sweep.keys)}, []
    for other in others:
        theirs = Ledger(other)
        ledger.refresh(also=theirs.records)
        fitting = {key: record for key, record in theirs.records.items() if _fits(record, ledger[key])}
        better = {
            key: replace(record, failure="", slow_trial="")
            for key, record in fitting.items()
            if _adds(record, ledger[key])
        }
        for mark in {record.choices for record in better.values()}:
            if policy := read_policy(other, mark):
                store_policy(storage, mark, policy)
        trials = sum(max(0, record.trials - ledger[key].trials) for key, record in better.items())
        gains.append(
            Gain(
                len(better),
                trials,
                len(better.keys() - own.keys()),
                theirs.damaged,
                len(theirs.records) - len(fitting),
            )
        )
        for key, record in better.items():
            ledger.update(key, record)
            if key in own and not ledger[key].is_unchecked and not sweep.distrusts(ledger[key]):
                # One folder's trials have yet to meet the other's answers.
                ledger.update(key, checked(sweep, own[key], ledger[key]))
        ledger.compact()
    return gains


def _fits(theirs: Record, ours: Record) -> bool:
    if theirs.edition != ours.edition:
        return theirs.edition > ours.edition
    return theirs.choices.digest == ours.choices.digest or not ours.trials


def _adds(theirs: Record, ours: Record) -> bool:
    return (
        theirs.trials > ours.trials or theirs.solver_rank > ours.solver_rank or theirs.edition > ours.edition
    )
