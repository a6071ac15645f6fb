"""The one YAML reader: strict YAML 1.2, converted to typed data, with errors that name the line."""

import codecs
import re
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from keptword.core.errors import ConfigError
from keptword.policy.mismatch import KeyPath, find_mismatch

T = TypeVar("T")

_CONSTANTS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_INTEGER = re.compile(r"[-+]?[0-9]{1,300}")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+\.?[0-9]*)(?:[eE][-+]?[0-9]+)?")
_PLAIN_TAG = re.compile(r"tag:yaml\.org,2002:(?!binary|set|omap|pairs)[a-z]+")
_QUOTE_IT = "Put quotes around a value that holds ': ' or starts with one of ! * & { [ \" '."
# Aliases that refer to aliases grow exponentially when they are written out.
_MOST_ALIASED_VALUES = 20_000


class YamlFile:
    """A parsed file: `data` is plain values, and every value remembers its line."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lines: dict[KeyPath, int] = {}
        self._text = read_text(path)
        try:
            root = self._compose()
            self.data: Any = None if root is None else self._build(root, ())
        except RecursionError:
            raise ConfigError("the file nests too deeply, or refers to itself", str(path)) from None

    def convert(self, model: type[T], schema: str | None = None) -> T:
        """The data as `model`; an empty file is an empty mapping.

        `schema` is the format's name and version, which the file's `schema` key may repeat.
        """
        data = {} if self.data is None else self.data
        if schema and isinstance(data, dict) and data.get("schema", schema) != schema:
            raise self.error(
                ("schema",),
                f"this version of keptword reads {schema}, not {data['schema']}",
                "If the file was written for a newer version, upgrade keptword.",
            )
        try:
            return msgspec.convert(data, model)
        except msgspec.ValidationError:
            raise self.error(*find_mismatch(data, model)) from None

    def error(self, keys: KeyPath, problem: str, remedy: str | None = None) -> ConfigError:
        """An error at the value that `keys` leads to, such as `("rules", 0, "when")`."""
        while keys and keys not in self._lines:
            keys = keys[:-1]
        return self._error_at(self._lines.get(keys, 1), problem, remedy)

    def _error_at(self, line: int, problem: str, remedy: str | None = None) -> ConfigError:
        if "\u00a0" in "".join(self._text.split("\n")[line - 1 : line]):
            remedy = "The line has a no-break space, as pasted text often does: type a plain one."
        return ConfigError(problem, f"{self.path}, line {line}", remedy)

    def _compose(self) -> Any:
        from ruamel.yaml import YAML
        from ruamel.yaml.error import MarkedYAMLError
        from ruamel.yaml.reader import ReaderError

        try:
            return YAML(typ="safe", pure=True).compose(self._text)
        except MarkedYAMLError as error:
            line = (error.problem_mark or error.context_mark).line + 1
            problem = ", ".join(filter(None, (error.context, error.problem)))
            remedy = f"Check the indentation, which takes spaces and no tabs. {_QUOTE_IT}"
            raise self._error_at(line, f"not valid YAML: {problem}", remedy) from None
        except ReaderError as error:
            line = self._text.count("\n", 0, error.position) + 1
            raise self._error_at(line, "a control character is not allowed") from None
        except (AssertionError, ValueError) as error:
            raise ConfigError(f"not valid YAML: {error}", str(self.path)) from None

    def _build(self, node: Any, keys: KeyPath) -> Any:
        self._lines.setdefault(keys, node.start_mark.line + 1)
        if len(self._lines) > len(self._text) + _MOST_ALIASED_VALUES:
            raise ConfigError("the file's aliases expand to too many values", str(self.path))
        if not _PLAIN_TAG.fullmatch(str(node.tag)):
            raise self.error(keys, f"YAML reads {node.tag} as a tag", _QUOTE_IT)
        if node.id == "scalar":
            return _scalar(node)
        if node.id == "sequence":
            return [self._build(item, (*keys, index)) for index, item in enumerate(node.value)]
        return self._mapping(node, keys)

    def _mapping(self, node: Any, keys: KeyPath) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key_node, value_node in node.value:
            if key_node.id != "scalar":
                raise self.error(keys, "a key must be plain text", _QUOTE_IT)
            key = _text(key_node)
            first_line = self._lines.get((*keys, key))
            self._lines[(*keys, key)] = key_node.start_mark.line + 1
            if key in mapping:
                problem = f"duplicate key {key!r}, first given on line {first_line}"
                raise self.error((*keys, key), problem, "Keep one of the two.")
            mapping[key] = self._build(value_node, (*keys, key))
        merges = any(key.value == "<<" and not key.style for key, _ in node.value)
        inherited = mapping.pop("<<") if merges else []
        for parent in inherited if isinstance(inherited, list) else [inherited]:
            if not isinstance(parent, dict):
                raise self.error((*keys, "<<"), "<< takes a mapping or a list of mappings")
            mapping = parent | mapping
        return mapping


def read_text(path: Path) -> str:
    """A configuration file's text, in UTF-8 or as Windows tools save it."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise ConfigError(f"cannot read the file: {error.strerror}", str(path)) from None
    utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if utf16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        where = f"{path}, line {line}"
        raise ConfigError("the text is not UTF-8", where, "Save the file as UTF-8.") from None


def _text(node: Any) -> str:
    """JSON spells an emoji as two escapes, which arrive as separate surrogates."""
    return str(node.value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _scalar(node: Any) -> Any:
    """Only null, booleans and decimal numbers are not text: `no`, `off` and dates stay as typed."""
    text: str = node.value
    if node.style or str(node.tag).endswith(":str"):
        return _text(node)
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _FLOAT.fullmatch(text) else text
