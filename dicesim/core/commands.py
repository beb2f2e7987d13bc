"""Command lines that a message or a page offers the user to copy."""

import os
import re
import shlex


def folder_command(verb: str, folder: str, *options: str) -> str:
    """`dicesim VERB FOLDER OPTIONS`, quoted for a shell. A folder that looks like a flag gains `./`."""
    words = ["dicesim", verb, f"./{folder}" if folder.startswith("-") else folder, *options]
    return " ".join(map(quoted_word, words))


def quoted_word(word: str, system: str = os.name) -> str:
    """Quote a word for a shell. The Windows Command Prompt knows only double quotes."""
    if system != "nt":
        return shlex.quote(word)
    if re.fullmatch(r"[\w=:./\\+-]+", word):
        return word
    inside = re.sub(r'(\\*)("|$)', r"\1\1\2\2", word)
    # Quotes do not keep %NAME% from being filled in, and a caret works only outside them.
    return '"' + re.sub(r"(\\*)%", r'\1\1"^%"', inside) + '"'
