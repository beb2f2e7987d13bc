"""Takes out what a chat box or character sheet adds to a roll: commands, labels and comments.

Each character gives one character, so that places in the text hold.
"""

import re
import string

from dicesim.notation.parser.mistakes import Fix, SyntaxMistake

BLANK = "\u200b"
"""The grammar skips it, but it is no space: a space before a comparison would change the meaning."""

_PLAIN = str.maketrans(string.ascii_uppercase + "×−–—‐‑÷", string.ascii_lowercase + "*-----/")
_COMMAND = r"[/!](?:(?:gm|g|b|blind|s|self|p|public|private)?r(?:oll)?)(?![a-z])"
_EXTRAS = re.compile(
    rf"(?P<command>\A\s*{_COMMAND})"
    rf"|(?P<open>\[\[(?:\s*{_COMMAND})?)"
    r"|(?P<close>(?:#[^\[\]\n]*)?\]\](?:\{[^{}]*\})?)"
    r"|(?P<label>\[[^\[\]]*\])"
    r"|(?P<option>&\{[^{}]*\}|/\*[^*]*\*/)"
    r"|(?P<comment>[#\\][^\n]*)",
    re.IGNORECASE,
)
_REPEATS = re.compile(r"\s*(\d+)\s*#\s*(\d*d[\d%f][^#\n]*)", re.IGNORECASE)
_ENDS_A_TERM = re.compile(r"(?:[\d)}\]%!]|[a-z](?<!\bd)(?<!\dd))\s*$", re.IGNORECASE)
_STARTS_A_TERM = re.compile(r"\s*[\w({\[]")
_TABLE = re.compile(r"(?<![a-z_])t$", re.IGNORECASE)
_NEARBY = 40


def plain(text: str) -> str:
    """Return the text in lower case, with plain signs, and with nothing but the roll."""
    if repeats := _REPEATS.match(text):
        raise SyntaxMistake(
            text.index("#"),
            "# repeats a roll in some chat bots, and starts a comment here.",
            Fix(0, len(text), f"repeat({repeats[1]}, {repeats[2].strip()})", "to add up that many rolls"),
            Fix(0, len(text), repeats[2], "to roll it once"),
        )
    return _EXTRAS.sub(_blanked, text).translate(_PLAIN)


def on_one_line(text: str) -> str:
    """The roll as typed, with its labels but no comments, for a suggestion to be made from."""
    bare = _EXTRAS.sub(lambda extra: " " * len(extra[0]) if extra["comment"] else extra[0], text)
    return bare if bare.isprintable() else "".join(each if each.isprintable() else " " for each in bare)


def without_command_or_comment(text: str) -> str:
    """Strip a roll that is to stand inside a longer one."""
    if _REPEATS.match(text):
        return text
    return _EXTRAS.sub(lambda extra: "" if extra["comment"] or extra["command"] else extra[0], text).strip()


def _blanked(extra: re.Match[str]) -> str:
    size = len(extra[0])
    if extra["open"]:
        return "(".ljust(size, BLANK)
    if extra["close"]:
        return ")".rjust(size, BLANK)
    if extra["label"]:
        _check_label(extra)
    return (" " if extra["comment"] or extra["command"] else BLANK) * size


def _check_label(label: re.Match[str]) -> None:
    """Brackets that stand where a number should are not a label, and leaving them out would mislead."""
    (start, stop), inside = label.span(), label[0][1:-1]
    before = label.string[max(0, start - _NEARBY) : start]
    if _TABLE.search(before):
        raise SyntaxMistake(
            start - 1, "dicesim cannot read Roll20's tables. List the entries as faces, as in d{1,1,2,5}."
        )
    if _ENDS_A_TERM.search(before):
        return
    if before.endswith(("d", "D")):
        raise SyntaxMistake(
            start, "Square brackets hold a label.", Fix(start, stop, f"{{{inside}}}", "to list a die's faces")
        )
    if not _STARTS_A_TERM.match(label.string, stop):
        fixes = [Fix(start, stop, f"({inside})", "to roll it")] if re.search(r"\d", inside) else []
        raise SyntaxMistake(
            start, "Square brackets hold a label, which goes after a number or dice, as in 3[str].", *fixes
        )
