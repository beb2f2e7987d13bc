"""Decides whether a run may build on the stored trials of a user's game."""

from dicesim.core.errors import InputError
from dicesim.core.measures.record import CHECKED_EDITION, Record
from dicesim.core.text import counted, listed
from dicesim.engine.job import Job
from dicesim.store.migrations import Origin, followed_unchecked_choices, minor_python, origins
from dicesim.store.revisions import readable_sweeps


def admit_stored_trials(job: Job) -> list[str]:
    """Starts afresh, in memory, the cells that may be miscounted, and returns what to say of that.

    Raises `InputError` if the run would add to trials that another minor version of Python played.
    """
    sweep, ledger = job.sweep, job.ledger
    if not sweep.holds_code:
        return []
    found = origins(job.storage, readable_sweeps(job.storage), {key: ledger[key] for key in sweep.keys})
    miscounted = [key for key, origin in found.items() if origin.may_be_miscounted]
    if miscounted or job.has_work:
        _refuse_other_pythons(job, found)
    if not miscounted:
        return []
    for key in miscounted:
        ledger.update(key, Record(edition=CHECKED_EDITION, python=minor_python(sweep)))
    return [
        f"The trials of {counted(len(miscounted), 'cell')} are played again: an earlier dicesim ran the game "
        "with compiled=True, which could count rare trials wrongly."
    ]


def _refuse_other_pythons(job: Job, found: dict[str, Origin]) -> None:
    """One such cell stops the whole sweep, whose cells would otherwise be compared across versions."""
    own = minor_python(job.sweep)
    others = {}
    for key, origin in found.items():
        is_played_again = origin.may_be_miscounted or (
            job.sweep.exact and followed_unchecked_choices(job.sweep, job.ledger[key])
        )
        if origin.pythons - {own} and not is_played_again:
            others[key] = origin.pythons
    if not others:
        return
    pythons = sorted(frozenset().union(*others.values()))
    fix = "Start afresh in another folder with --out."
    if len(pythons) == 1:
        fix = f"Go on under Python {pythons[0]}, or start afresh in another folder with --out."
    raise InputError(
        f"{job.storage.location} holds {counted(len(others), 'cell')} played under Python {listed(pythons)}, "
        f"and this is Python {own}. A game can give other results under another version, so their trials "
        f"are never mixed. The stored results are kept.\n{fix}"
    )
