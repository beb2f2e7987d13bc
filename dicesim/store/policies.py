"""The best choices of deciding games, each stored under the digests of its choices and their values."""

import hashlib
import re
from contextlib import suppress
from zipfile import BadZipFile

import numpy as np

from dicesim.core.measures.record import ChoicesMark
from dicesim.core.policy import Policy
from dicesim.store.storage import Storage

POLICIES = "ledger/choices"
_NAME = re.compile(r"[0-9a-f]{64}(-[0-9a-f]{16})?")


def store_policy(storage: Storage, mark: ChoicesMark, policy: Policy) -> None:
    storage.write(f"{POLICIES}/{mark.file_name}", policy.to_bytes())


def read_policy(storage: Storage, mark: ChoicesMark) -> Policy | None:
    """None if it is missing or damaged. A run then solves the cell again."""
    if _NAME.fullmatch(mark.file_name) and (content := storage.read(f"{POLICIES}/{mark.file_name}")):
        with suppress(ValueError, KeyError, TypeError, EOFError, BadZipFile):
            policy = Policy.from_bytes(content)
            if mark.digest == policy.choices.digest or mark.digest == _digest_with_plan(policy):
                return policy
    return None


def _digest_with_plan(policy: Policy) -> str:
    """Earlier releases stored a policy under a digest that also covered the solver's plan."""
    keys = np.concatenate([place.keys for place in policy.places]).astype("<u8")
    picks, order = np.concatenate([place.picks for place in policy.places]).astype("<u4"), np.argsort(keys)
    return hashlib.sha256(policy.plan.encode() + keys[order].tobytes() + picks[order].tobytes()).hexdigest()
