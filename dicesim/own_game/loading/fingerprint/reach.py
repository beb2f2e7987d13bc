"""A fingerprint of all that a game's function can reach: globals, defaults, classes and its own modules."""

import re
from collections import defaultdict
from pathlib import Path

from dicesim.own_game.loading.source import Source
from dicesim.own_game.loading.walk import Walk

Fingerprint = dict[tuple[str, str], str]
"""A digest for each name, with the base name of its file."""


class Reach:
    def __init__(self, source: Source, *, ordered: bool) -> None:
        self._source = source
        self._files: dict[str, str] = {}
        digests = defaultdict(list)
        walk = Walk(source, ordered=ordered, skips_printing=True)
        self.generators = walk.generators
        for variable in walk.variables:
            base = "" if variable.file == source.path else Path(variable.file).name
            self._files[base] = variable.file
            digests[base, variable.name].append(variable.digest)
        self.fingerprint: Fingerprint = {place: "".join(sorted(each)) for place, each in digests.items()}

    def difference(self, other: Fingerprint) -> tuple[str, str] | None:
        """Returns a name whose value differs, and the line that first sets it."""
        for (base, name), digest in self.fingerprint.items():
            if other.get((base, name), digest) != digest:
                file, word = self._files[base], re.escape(name)
                text = self._source.text_of(file)
                found = re.search(rf"^[ \t]*(def |class )?{word}\b *[:=(]", text, re.M)
                found = found or re.search(rf"\b{word}\b", text)
                return name, self._source.line(text.count("\n", 0, found.start() if found else 0) + 1, file)
        return None
