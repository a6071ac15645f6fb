"""Reads a suite: a world, its cases, and the terms on which agents are tried in it."""

import inspect
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Annotated, Any

import msgspec

from keptword.core.errors import ConfigError
from keptword.core.hashing import hash_value
from keptword.policy.mismatch import KeyPath, find_mismatch, suggest
from keptword.policy.yaml_file import YamlFile
from keptword.sandbox.cases import Case, Limits
from keptword.sandbox.importing import describe, import_named
from keptword.sandbox.world import Tool, as_json, tools_of
from keptword.sandbox.worlds import BUILT_IN_SUITES

SUITE_SCHEMA = "keptword.suite/1"

_WORLDS = Path(__file__).parent / "worlds"


class SuiteTerms(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """The suite file. `cases` may name a function that draws them from a `random.Random`."""

    schema: str = SUITE_SCHEMA
    world: str
    cases: list[Case] | str
    instructions: str | None = None
    policy: str | None = None
    agents: dict[str, str] = {}
    limits: Limits = msgspec.field(default_factory=Limits)
    gate: dict[str, Any] = {}
    valid_days: Annotated[int, msgspec.Meta(ge=1, le=36_500)] = 30


@dataclass(frozen=True)
class Suite:
    name: str
    file: YamlFile
    terms: SuiteTerms
    world: type
    tools: dict[str, Tool]
    cases: list[Case]

    @property
    def folder(self) -> Path:
        return self.file.path.resolve().parent

    @property
    def instructions(self) -> str:
        return self.terms.instructions or inspect.getdoc(self.world) or ""

    @property
    def policy_path(self) -> Path | None:
        return self.folder / self.terms.policy if self.terms.policy else None

    def hash_with(self, cases: list[Case]) -> str:
        tools = [tool.definition for tool in self.tools.values()]
        return hash_value([self.instructions, tools, cases])

    @property
    def code(self) -> list[str]:
        """Each `module:name` that the suite runs."""
        return [name for name in (self.terms.world, self.terms.cases) if isinstance(name, str)]


def load_suite(name: str, seed: int = 0) -> Suite:
    """A built-in suite by its name, or a suite file. This imports the world."""
    file = YamlFile(_suite_path(name))
    terms = file.convert(SuiteTerms, SUITE_SCHEMA)
    world = _imported(file, "world")
    if not isinstance(world, type):
        raise file.error(("world",), f"{terms.world} is not a class")
    cases = _drawn_cases(file, seed) if isinstance(terms.cases, str) else terms.cases
    suite = Suite(name, file, terms, world, tools_of(world), cases)
    _check_cases(suite)
    return suite


def _suite_path(name: str) -> Path:
    if name in BUILT_IN_SUITES:
        return _WORLDS / name / "suite.yaml"
    if Path(name).is_dir():
        return Path(name) / "suite.yaml"
    if not Path(name).exists():
        remedy = f"Give a suite file, or one of: {', '.join(BUILT_IN_SUITES)}."
        raise ConfigError("there is no such suite", name, remedy)
    return Path(name)


def _imported(file: YamlFile, key: str) -> Any:
    try:
        return import_named(file.data[key], file.path.resolve().parent, Path.cwd())
    except ConfigError as error:
        raise file.error((key,), f"{error.where}: {error.problem}", error.remedy) from error


def _drawn_cases(file: YamlFile, seed: int) -> list[Case]:
    generate = _imported(file, "cases")
    try:
        drawn = as_json(list(generate(Random(seed))))
    except Exception as error:
        raise file.error(("cases",), f"drawing the cases failed: {describe(error)}") from error
    try:
        return msgspec.convert(drawn, list[Case])
    except msgspec.ValidationError:
        keys, problem, remedy = find_mismatch(drawn, list[Case])
        raise file.error(("cases",), f"drawn case {keys[0]}: {problem}", remedy) from None


def _check_cases(suite: Suite) -> None:
    if not suite.cases:
        raise suite.file.error(("cases",), "the suite has no cases")
    seen = set()
    for position, case in enumerate(suite.cases):
        if case.id in seen:
            raise suite.file.error(("cases", position, "id"), f"{case.id}: the id is used twice")
        if mistake := _mistake_in(case, suite):
            keys, problem, remedy = mistake
            raise suite.file.error(("cases", position, *keys), f"{case.id}: {problem}", remedy)
        seen.add(case.id)


def _mistake_in(case: Case, suite: Suite) -> tuple[KeyPath, str, str | None] | None:
    """What would make a case test less than its author thinks, or nothing at all."""
    try:
        inspect.signature(suite.world).bind(**case.state)
    except TypeError as error:
        return ("state",), f"the state does not fit {suite.world.__name__}: {error}", None
    if len(case.customer.lines) > suite.terms.limits.turns:
        return ("customer",), "the customer says more than the turns allow", "Raise limits.turns."
    for position, fault in enumerate(case.faults):
        struck = [tool for name, tool in suite.tools.items() if fault.names(name)]
        if not struck:
            problem = f"the world has no tool {fault.tool}"
            return ("faults", position), problem, suggest(fault.tool, suite.tools)
        known = {name for tool in struck for name in tool.signature.parameters}
        for name in fault.arguments.keys() - known:
            problem = f"{fault.tool} has no argument {name}"
            return ("faults", position), problem, suggest(name, known)
    for position, call in enumerate(case.expected_calls or ()):
        if call.name not in suite.tools:
            problem = f"the world has no tool {call.name}"
            return ("expected_calls", position), problem, suggest(call.name, suite.tools)
    return None
