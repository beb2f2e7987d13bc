"""Reads a YAML 1.2 file into a document, keeping each value's line."""

import math
import re
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from dicesim.core import limits
from dicesim.core.documents.document import Document, Where, key_text
from dicesim.core.errors import InputError

_TAG = "tag:yaml.org,2002:"
_TYPED = {_TAG + kind for kind in ("int", "float", "bool", "null")}
_TEXT = {_TAG + kind for kind in ("str", "timestamp", "value", "merge")}
_DOTTED_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.000")


def read_yaml(content: bytes, source: str, quoting: str) -> Document:
    """`quoting` is the advice for text that YAML splits or rejects."""
    yaml = YAML(typ="safe", pure=True)
    yaml.max_depth = limits.NESTING + 1
    try:
        root = yaml.compose(content)
    except YAMLError as error:
        raise InputError(_explain(error, source, content, quoting)) from None
    document = Document(source)
    if root is not None:
        document.values = _Reader(yaml, document, quoting).value(root, ())
    return document


def _explain(error: YAMLError, source: str, content: bytes, quoting: str) -> str:
    if not isinstance(error, MarkedYAMLError):
        return f"{source} is not UTF-8 text. Save it again as UTF-8."
    place = f"{source}, line {error.problem_mark.line + 1}"
    if isinstance(error, MaxDepthExceededError):
        return f"{place}: values are nested over the limit of {limits.NESTING} levels."
    if "\\t" in str(error.problem):
        return f"{place}: YAML does not allow a tab here. Use spaces."
    if "'`'" in str(error.problem):
        return f"{place}: this line has a backtick. Remove any ``` fences pasted with the text."
    if pasted := re.search(rb"(?m)(:|^ *)\xc2\xa0", content):
        line = content.count(b"\n", 0, pasted.end()) + 1
        return f"{source}, line {line}: YAML does not read a non-breaking space as a space. Type it again."
    cause = ", ".join(part for part in (error.context, error.problem) if part)
    begun = error.context_mark
    if begun and begun.line != error.problem_mark.line:
        cause += f" (begun on line {begun.line + 1})"
    fix = "Check the indentation, that each key ends in a colon and a space, and that titles start with #."
    return f"{place}: this is not valid YAML: {cause}.\n{fix}\n{quoting}"


class _Reader:
    def __init__(self, yaml: YAML, document: Document, quoting: str) -> None:
        self._quoting = quoting
        self._construct = yaml.constructor.construct_object
        self._document = document

    def value(self, node: Node, where: Where) -> Any:
        self._document.lines.setdefault(where, node.start_mark.line + 1)
        self._document.admit(where, len(node.value) if isinstance(node, ScalarNode) else 1)
        if isinstance(node, MappingNode):
            return self._mapping(node, where)
        if isinstance(node, SequenceNode):
            self._refuse_split_text(node, node.value, where)
            return [self.value(item, (*where, index)) for index, item in enumerate(node.value)]
        return self._scalar(node, where)

    def _mapping(self, node: MappingNode, where: Where) -> dict[str, Any]:
        self._refuse_split_text(node, [part for pair in node.value for part in pair], where)
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key_node, value_node in node.value:
            if key_node.tag == _TAG + "merge":
                merged = self._merged(value_node, (*where, "<<")) | merged
                continue
            is_bare = node.flow_style and value_node.value == "" and not value_node.style
            if is_bare and own and isinstance(key_node, ScalarNode):
                raise self._document.error(
                    where,
                    f"{key_node.value!r} has no value. Inside braces a comma starts the next entry, so write "
                    f"several labels as [4, 6], and a number as 0.5 or 1200. {self._quoting}",
                )
            if is_bare or not isinstance(key_node, ScalarNode):
                raise self._document.error(where, f"YAML reads these braces as a mapping. {self._quoting}")
            key = key_text(self._scalar(key_node, where))
            self._document.admit(where, len(key))
            self._document.lines[(*where, key)] = key_node.start_mark.line + 1
            if key in own:
                raise self._document.error((*where, key), f"{key!r} is repeated. Remove or rename one.")
            own[key] = self.value(value_node, (*where, key))
        return merged | own

    def _merged(self, node: Node, where: Where) -> dict[str, Any]:
        value = self.value(node, where)
        parts = value if isinstance(value, list) else [value]
        if not all(isinstance(part, dict) for part in parts):
            raise self._document.error(where, "<< merges mappings only.")
        return {key: item for part in reversed(parts) for key, item in part.items()}

    def _scalar(self, node: Node, where: Where) -> Any:
        if node.tag in _TEXT:
            return node.value
        if node.tag not in _TYPED:
            raise self._document.error(where, f"YAML reads {node.tag} as a tag. Quote the value.")
        if _DOTTED_THOUSANDS.fullmatch(node.value):
            whole = node.value[:-4]
            raise self._document.error(where, f"{node.value} is ambiguous. Write {whole} or {whole}000.")
        try:
            value = self._construct(node)
        except (ValueError, KeyError, YAMLError):
            value = math.nan
        if isinstance(value, float) and not math.isfinite(value):
            raise self._document.error(where, f"{node.value[:30]} is not a usable number.")
        if node.value.startswith("+"):
            self._document.plus_signed[where] = node.value
        return value

    def _refuse_split_text(self, collection: Node, parts: list[Node], where: Where) -> None:
        """Inside [ ] or { }, YAML cuts `max(d6, d8)` at its comma without complaint."""
        if not collection.flow_style:  # type: ignore[attr-defined]
            return
        for part in parts:
            unquoted = isinstance(part, ScalarNode) and not part.style
            if unquoted and part.value.count("(") > part.value.count(")"):
                message = (
                    f"YAML cut {part.value!r} short at a comma, or a bracket is missing. {self._quoting}"
                )
                raise self._document.error(where, message)
