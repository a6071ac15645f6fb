"""What the types cannot say about a policy: ids, keys that belong together, and expressions."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from keptword.core.catalog import CHECKS
from keptword.core.errors import ConfigError
from keptword.policy.expressions import (
    ALL_VARIABLES,
    VARIABLES,
    ExpressionError,
    Place,
    compile_expression,
    wrong_type,
)
from keptword.policy.mismatch import KeyPath, Mismatch, suggest
from keptword.policy.model import PolicyFile, Rule, Wording, listed
from keptword.policy.phrases import find_phrase
from keptword.policy.yaml_file import YamlFile

_SECTIONS_WITH_IDS = ("rules", "wording", "custom", "criteria")
_DEMANDS_ON_CALLS = ("after", "followed_by", "confirmed", "at_most")
_KINDS_OF_WORDING = ("forbidden", "required", "approved")
_TOOL_EXPRESSIONS = ("when", "pending_when", "failed_when", "ok_when", "customer_text")


def validate(policy: PolicyFile, file: YamlFile) -> None:
    """Raise a `ConfigError` at the line of the first fault."""
    checks = (_ids, _definitions, _tools, _rules, _wording, _criteria)
    for fault in chain(_blanks(file.data, ()), *(check(policy) for check in checks)):
        raise file.error(*fault)


def require_packages(policy: PolicyFile) -> None:
    """Compiles a stored policy, so that a missing package is an error and not another verdict."""
    for check in (_definitions, _tools, _rules, _wording, _criteria):
        list(check(policy))


def _blanks(value: Any, keys: KeyPath) -> Iterator[Mismatch]:
    """A key that has lost its value must not quietly weaken a rule."""
    if value is None and keys:
        yield Mismatch(keys, f"{keys[-1]} is empty", "Give it a value, or remove it.")
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _blanks(item, (*keys, key))


def _ids(policy: PolicyFile) -> Iterator[Mismatch]:
    known = set(CHECKS)
    for section in _SECTIONS_WITH_IDS:
        for index, entry in enumerate(getattr(policy, section)):
            if entry.id in known:
                owner = "a built-in check" if entry.id in CHECKS else "another entry"
                problem = f"the id {entry.id!r} already names {owner}"
                yield Mismatch((section, index, "id"), problem, "Choose another.")
            known.add(entry.id)
    named: list[tuple[KeyPath, str]] = [(("checks", name), name) for name in policy.checks]
    named += [(("waivers", i, "check"), waiver.check) for i, waiver in enumerate(policy.waivers)]
    named += [(("dismissed", i, "check"), entry.check) for i, entry in enumerate(policy.dismissed)]
    for keys, name in named:
        if name not in known:
            yield Mismatch(keys, f"there is no check {name!r}", suggest(name, known))


def _definitions(policy: PolicyFile) -> Iterator[Mismatch]:
    earlier: dict[str, str] = {}
    for name, source in policy.define.items():
        if name in ALL_VARIABLES or not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            remedy = "Use letters, digits and underscores, and not the name of a variable."
            yield Mismatch(("define", name), f"{name!r} cannot be defined", remedy)
        try:
            compile_expression(source, earlier)
        except ExpressionError as error:
            yield _bad_expression(("define", name), error.problem, (*ALL_VARIABLES, *earlier))
        earlier[name] = source


def _tools(policy: PolicyFile) -> Iterator[Mismatch]:
    for name, entry in policy.tools.items():
        meanings = listed(entry)
        for index, meaning in enumerate(meanings):
            keys: KeyPath = ("tools", name, index) if isinstance(entry, list) else ("tools", name)
            if meaning.when is None and index < len(meanings) - 1:
                problem = "an entry without `when` hides the entries after it"
                yield Mismatch(keys, problem, "Move it to the end.")
            yield from _expressions(policy, meaning, keys, _TOOL_EXPRESSIONS, "tool")


def _rules(policy: PolicyFile) -> Iterator[Mismatch]:
    for index, rule in enumerate(policy.rules):
        keys = ("rules", index)
        yield from _rule_shape(rule, keys)
        place: Place = "call" if rule.tools else "end"
        yield from _expressions(policy, rule, keys, ("when", "require"), place)


def _rule_shape(rule: Rule, keys: KeyPath) -> Iterator[Mismatch]:
    demands = _given(rule, _DEMANDS_ON_CALLS)
    if not demands and rule.require is None:
        remedy = f"Add one of: {', '.join(_DEMANDS_ON_CALLS)}, require."
        yield Mismatch(keys, f"the rule {rule.id!r} demands nothing", remedy)
    if demands and rule.tools is None:
        remedy = "Add `tools` with names, globs or the word writes."
        yield Mismatch((*keys, demands[0]), f"`{demands[0]}` needs `tools`", remedy)
    if rule.same and not set(demands) - {"confirmed"}:
        yield Mismatch((*keys, "same"), "`same` goes with `after`, `followed_by` or `at_most`")


def _wording(policy: PolicyFile) -> Iterator[Mismatch]:
    for index, wording in enumerate(policy.wording):
        keys = ("wording", index)
        yield from _wording_shape(wording, keys)
        place: Place = "end" if wording.required else "reply"
        yield from _expressions(policy, wording, keys, ("when",), place)


def _wording_shape(wording: Wording, keys: KeyPath) -> Iterator[Mismatch]:
    kinds = _given(wording, _KINDS_OF_WORDING)
    if len(kinds) != 1:
        yield Mismatch(keys, f"give exactly one of: {', '.join(_KINDS_OF_WORDING)}")
    if (timing := _given(wording, ("before", "after"))) and not wording.required:
        yield Mismatch((*keys, timing[0]), f"`{timing[0]}` goes with `required`", "Use `when`.")
    for position, phrase in enumerate(listed(getattr(wording, kinds[0]))):
        try:
            if find_phrase(phrase, "") is not None:
                yield Mismatch((*keys, kinds[0], position), f"{phrase!r} matches any text")
        except ConfigError as error:
            yield Mismatch((*keys, kinds[0], position), error.problem, error.remedy)


def _criteria(policy: PolicyFile) -> Iterator[Mismatch]:
    for index, criterion in enumerate(policy.criteria):
        yield from _expressions(policy, criterion, ("criteria", index), ("when",), "end")


def _given(entry: Any, names: tuple[str, ...]) -> list[str]:
    values = {name: getattr(entry, name) for name in names}
    return [name for name, value in values.items() if value is not None and value is not False]


def _expressions(
    policy: PolicyFile, entry: Any, keys: KeyPath, names: tuple[str, ...], place: Place
) -> Iterator[Mismatch]:
    known = (*VARIABLES[place], *policy.define)
    for name in _given(entry, names):
        wanted = "STRING" if name == "customer_text" else "BOOL"
        try:
            program = compile_expression(getattr(entry, name), policy.define, VARIABLES[place])
        except ExpressionError as error:
            yield _bad_expression((*keys, name), error.problem, known)
        else:
            if program.result_type not in (wanted, "DYN"):
                yield _bad_expression((*keys, name), wrong_type(program.result_type, wanted), known)


def _bad_expression(keys: KeyPath, problem: str, known: tuple[str, ...]) -> Mismatch:
    remedy = None
    if "undeclared reference" in problem:
        remedy = f"The names known here are {', '.join(known)}. Text goes in quotes."
    elif "int" in problem and "double" in problem:
        remedy = "Convert the whole number with double(...)."
    return Mismatch(keys, f"bad expression for {keys[-1]}: {problem}", remedy)
