"""The best choices of deciding games, each stored under the digests of its choices and their values."""

import re
from contextlib import suppress
from zipfile import BadZipFile

from dicesim.core.measures.record import ChoicesMark
from dicesim.core.policy import Policy
from dicesim.store.migrations import names_policy
from dicesim.store.storage import Storage

POLICIES = "ledger/choices"
_NAME = re.compile(r"[0-9a-f]{64}(-[0-9a-f]{16})?")


def store_policy(storage: Storage, mark: ChoicesMark, policy: Policy) -> None:
    storage.write(f"{POLICIES}/{mark.file_name}", policy.to_bytes())


def read_policy(storage: Storage, mark: ChoicesMark) -> Policy | None:
    """Returns None if it is missing or damaged. A run then solves the cell again."""
    if _NAME.fullmatch(mark.file_name) and (content := storage.read(f"{POLICIES}/{mark.file_name}")):
        with suppress(ValueError, KeyError, TypeError, EOFError, BadZipFile):
            policy = Policy.from_bytes(content)
            if names_policy(mark, policy):
                return policy
    return None
