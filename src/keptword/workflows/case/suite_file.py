"""The text of a suite of recorded cases: a new one, or one that is there with more at its end."""

import io
import re
import tempfile
from collections import Counter
from pathlib import Path
from textwrap import indent
from typing import Any

import msgspec
from ruamel.yaml import YAML
from ruamel.yaml.representer import SafeRepresenter

from keptword.core.errors import ConfigError
from keptword.core.trajectory import ToolDefinition, Trajectory
from keptword.policy.yaml_file import read_text
from keptword.sandbox.suite import SUITE_SCHEMA, Suite, load_suite
from keptword.workflows.case.building import Written

_HEADING = """\
# Made by `keptword case` from recorded conversations, and yours to edit.
# Secrets and redacted fields are invented stand-ins. All else is as it was logged.
"""
_FIRST_CASE = re.compile(r"^cases:.*\n(?:\s*(?:#.*)?\n)*?( *)- ", re.MULTILINE)
_PLAIN = re.compile(r"[A-Za-z](?:[\w ./@'-]*[\w./@'])?", re.ASCII)
_NO_FOLDING = 1 << 30


class SuiteFile:
    """What was there is kept to the letter, with its comments and edits."""

    def __init__(self, path: Path | None, logs: list[Trajectory], policy: str | None) -> None:
        self._path = path
        self._cases: list[Written] = []
        self._old = load_suite(str(path.absolute())) if path and path.exists() else None
        if self._old and path:
            if self._old.world:
                remedy = "Name another file for the recorded cases."
                raise ConfigError("is a suite with a world", str(path), remedy)
            self._text = read_text(path).rstrip("\n") + "\n"
            self._instructions = self._old.instructions
            self._tools = {name: tool.definition for name, tool in self._old.tools.items()}
        else:
            self._instructions = Counter(log.instructions or "" for log in logs).most_common()[0][0]
            self._tools = {}
            for tool in (tool for log in logs for tool in log.tools):
                self._tools.setdefault(tool.name, tool)
            self._text = self._opening(policy)
        self._lines = {c.id: c.customer.lines for c in (self._old.cases if self._old else [])}

    @property
    def is_new(self) -> bool:
        return self._old is None

    def free_id(self, wanted: str, lines: list[str]) -> str | None:
        """None if the suite already had this conversation."""
        case_id, number = wanted, 1
        while case_id in self._lines:
            is_old = all(case["id"] != case_id for case in self._cases)
            if is_old and self._lines[case_id] == lines:
                return None
            number += 1
            case_id = f"{wanted}-{number}"
        return case_id

    def add(self, case: Written, log: Trajectory | None = None) -> None:
        """With its `log`, a case gets the instructions and tools that differ from the suite's."""
        if log and (log.instructions or "") != self._instructions:
            case["instructions"] = log.instructions or ""
        if log and {tool.name: tool for tool in log.tools} != self._tools:
            case["tools"] = [
                tool.name if self._tools.get(tool.name) == tool else _written(tool)
                for tool in log.tools
            ]
        self._lines[case["id"]] = case.get("customer", {}).get("says", [])
        self._cases.append(case)

    def finished(self) -> tuple[str, Suite]:
        """The text, and the suite that it has been seen to load as."""
        first = _FIRST_CASE.search(self._text)
        margin = first[1] if first else "  "
        text = self._text + "".join(f"\n{indent(yaml_text([c]), margin)}" for c in self._cases)
        with tempfile.TemporaryDirectory() as folder:
            (trial := Path(folder, "suite.yaml")).write_text(text, "utf-8")
            try:
                suite = load_suite(str(trial))
            except ConfigError as error:
                raise self._cannot_add(error.problem) from None
        if [case.id for case in suite.cases] != list(self._lines):
            raise self._cannot_add("they would not be among its cases")
        return text, suite

    def _cannot_add(self, problem: str) -> ConfigError:
        remedy = "Make `cases` its last key, with a dash before each case." if self._old else None
        where = str(self._path) if self._path else None
        return ConfigError(f"the cases cannot be written: {problem}", where, remedy)

    def _opening(self, policy: str | None) -> str:
        terms: dict[str, Any] = {"schema": SUITE_SCHEMA, "gate": {"small_suite": True}}
        terms |= {"policy": policy} if policy else {}
        terms |= {"instructions": self._instructions} if self._instructions else {}
        terms["tools"] = [_written(tool) for tool in self._tools.values()]
        return f"{_HEADING}{yaml_text(terms)}cases:"


def _written(tool: ToolDefinition) -> Written:
    fields = msgspec.structs.asdict(tool)
    return {key: value for key, value in fields.items() if value not in (None, "")}


class _Representer(SafeRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> Any:
        lines = text.split("\n")
        is_block = len(lines) > 1 and text == text.strip() and all(map(_fits_a_block, lines))
        style = "|" if is_block else None if _PLAIN.fullmatch(text) else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style=style)


_Representer.add_representer(str, _Representer.represent_text)


def yaml_text(data: Any) -> str:
    """YAML that is easy to edit, and in which a log's text stays text."""
    yaml = YAML(typ="safe", pure=True)
    yaml.Representer = _Representer
    yaml.default_flow_style = None
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.allow_unicode = True
    yaml.width = _NO_FOLDING
    yaml.dump(data, text := io.StringIO())
    return text.getvalue()


def _fits_a_block(line: str) -> bool:
    return line.isprintable() and not line.endswith(" ")
