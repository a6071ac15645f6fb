"""Reads a suite: a world or a recording, its cases, and the terms on which agents are tried."""

import inspect
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Annotated, Any

import msgspec

from keptword.core.errors import ConfigError
from keptword.core.hashing import hash_value
from keptword.core.trajectory import ToolDefinition
from keptword.policy.mismatch import KeyPath, find_mismatch, suggest
from keptword.policy.yaml_file import YamlFile
from keptword.sandbox.cases import Case, Limits, RecordedCase, Result
from keptword.sandbox.importing import describe, import_named
from keptword.sandbox.recording import recorded_tool
from keptword.sandbox.world import Tool, as_json, tools_of
from keptword.sandbox.worlds import BUILT_IN_SUITES

SUITE_SCHEMA = "keptword.suite/1"

_WORLDS = Path(__file__).parent / "worlds"


class SuiteTerms(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    schema: str = SUITE_SCHEMA
    instructions: str | None = None
    policy: str | None = None
    agents: dict[str, str] = {}
    limits: Limits = msgspec.field(default_factory=Limits)
    gate: dict[str, Any] = {}
    valid_days: Annotated[int, msgspec.Meta(ge=1, le=36_500)] = 30


class _WorldTerms(SuiteTerms, kw_only=True):
    """`cases` may name a function that draws them from a `random.Random`."""

    world: str
    cases: list[Case] | str


class _RecordedTerms(SuiteTerms, kw_only=True):
    """`results` serve every case, after its own."""

    tools: list[ToolDefinition]
    results: list[Result] = []
    cases: list[RecordedCase]


@dataclass(frozen=True)
class Suite:
    """A suite of recorded cases has no `world`."""

    name: str
    file: YamlFile
    terms: SuiteTerms
    world: type | None
    tools: dict[str, Tool]
    cases: list[Case]

    @property
    def folder(self) -> Path:
        return self.file.path.resolve().parent

    @property
    def instructions(self) -> str:
        return self.terms.instructions or (self.world and inspect.getdoc(self.world)) or ""

    @property
    def policy_path(self) -> Path | None:
        return self.folder / self.terms.policy if self.terms.policy else None

    @property
    def results(self) -> list[Result]:
        return self.terms.results if isinstance(self.terms, _RecordedTerms) else []

    def tools_for(self, case: Case) -> dict[str, Tool]:
        if not isinstance(case, RecordedCase) or case.tools is None:
            return self.tools
        own = (self.tools[t] if isinstance(t, str) else recorded_tool(t) for t in case.tools)
        return {tool.definition.name: tool for tool in own}

    def hash_with(self, cases: list[Case]) -> str:
        """Runs of 0.1.0 are known by this alone, so what it hashes must stay as it is."""
        tools = [
            {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
            for tool in (each.definition for each in self.tools.values())
        ]
        return hash_value([self.instructions, tools, cases])

    @property
    def code(self) -> list[str]:
        """Each `module:name` that the suite runs, with its world first."""
        if not isinstance(self.terms, _WorldTerms):
            return []
        return [name for name in (self.terms.world, self.terms.cases) if isinstance(name, str)]


def load_suite(name: str, seed: int = 0) -> Suite:
    """A built-in suite by its name, or a suite file. This imports the world."""
    file = YamlFile(_suite_path(name))
    is_recorded = isinstance(file.data, dict) and "tools" in file.data and "world" not in file.data
    suite = _recorded_suite(name, file) if is_recorded else _suite_with_world(name, file, seed)
    _check_cases(suite)
    return suite


def _recorded_suite(name: str, file: YamlFile) -> Suite:
    cases = file.data.get("cases")
    earlier: dict[str, dict[str, Any]] = {}
    for position, case in enumerate(cases if isinstance(cases, list) else []):
        if not isinstance(case, dict):
            continue
        if "like" in case:
            if (model := earlier.get(str(case["like"]))) is None:
                problem = f"there is no case {case['like']} before this one"
                raise file.error(("cases", position, "like"), problem)
            # From here on, `like` names the case under which the results are written.
            owner = None if "results" in case else model.get("like") or model["id"]
            case |= {"cluster_id": model["id"]} | model | case | {"like": owner}
        if "id" in case:
            earlier[str(case["id"])] = case
    terms = file.convert(_RecordedTerms, SUITE_SCHEMA)
    tools = {tool.name: recorded_tool(tool) for tool in terms.tools}
    return Suite(name, file, terms, None, tools, list(terms.cases))


def _suite_with_world(name: str, file: YamlFile, seed: int) -> Suite:
    terms = file.convert(_WorldTerms, SUITE_SCHEMA)
    world = _imported(file, "world")
    if not isinstance(world, type):
        raise file.error(("world",), f"{terms.world} is not a class")
    cases = _drawn_cases(file, seed) if isinstance(terms.cases, str) else terms.cases
    return Suite(name, file, terms, world, tools_of(world), cases)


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
    if suite.world is None:
        assert isinstance(case, RecordedCase)
        return _mistake_in_recorded(case, suite)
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


def _mistake_in_recorded(
    case: RecordedCase, suite: Suite
) -> tuple[KeyPath, str, str | None] | None:
    results = [*case.results, *suite.results]
    labels = {result.label for result in results}
    mentions: list[tuple[KeyPath, list[str]]] = [(("reaches",), case.reaches)]
    mentions += [(("results", at), r.after + r.until) for at, r in enumerate(case.results)]
    for keys, names in mentions:
        for name in (name for name in names if name not in labels):
            return keys, f"no result is named {name}", suggest(name, labels) if labels else None
    for tool in case.tools or ():
        if isinstance(tool, str) and tool not in suite.tools:
            return ("tools",), f"the suite has no tool {tool}", suggest(tool, suite.tools)
    answering = {result.tool for result in results}
    for position, fault in enumerate(case.faults):
        if not any(
            map(fault.names, suite.tools_for(case) if fault.kind == "withheld" else answering)
        ):
            return ("faults", position), f"no result of {fault.tool} is there to strike", None
    if case.state or case.expected_outcome is not None:
        problem = "a suite without a world has no state to start from or to compare"
        return ("state" if case.state else "expected_outcome",), problem, "Use expected_calls."
    return None
