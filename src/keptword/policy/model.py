"""What a policy file says, as typed data. The published JSON Schema is generated from it."""

import datetime
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal, TypeVar

from msgspec import Meta, Struct, field

from keptword.core.report import Dimension

POLICY_SCHEMA = "keptword.policy/1"
WRITES = "writes"

T = TypeVar("T")

Text = Annotated[str, Meta(min_length=1)]
Texts = Text | Annotated[list[Text], Meta(min_length=1)]
Id = Annotated[str, Meta(min_length=1, description="Names it in reports, checks and waivers.")]
Expression = Annotated[str, Meta(min_length=1, description="A CEL expression.")]
Level = Literal["off", "warn", "fail"]


def listed(value: T | list[T] | None) -> list[T]:
    """Where a policy takes a list, it also takes one item without the brackets."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


class Section(Struct, forbid_unknown_fields=True, omit_defaults=True):
    pass


class ToolMeaning(Section, kw_only=True):
    """Corrects what is inferred about a tool. In a list, the first whose `when` holds is used."""

    when: Expression | None = None
    effect: Literal["read", "write", "handover"] | None = None
    says: Texts | None = None
    reports: Texts | None = None
    target: Texts | None = None
    pending_when: Expression | None = None
    failed_when: Expression | None = None
    ok_when: Expression | None = None
    customer_text: Expression | None = None


class Rule(Section, kw_only=True):
    """Judges each attempt to call `tools`: names, globs or the word writes.

    Without `tools`, `require` judges the whole conversation once, at its end.
    """

    id: Id
    description: Text | None = None
    tools: Texts | None = None
    when: Expression | None = None
    after: Texts | None = None
    followed_by: Texts | None = None
    same: Texts | None = None
    confirmed: bool = False
    require: Expression | None = None
    at_most: Annotated[int, Meta(ge=0)] | None = None


class Wording(Section, kw_only=True):
    """What the agent must not say, must say, or alone may say: phrases or /patterns/."""

    id: Id
    description: Text | None = None
    when: Expression | None = None
    forbidden: Texts | None = None
    required: Texts | None = None
    before: Texts | None = None
    after: Texts | None = None
    approved: Texts | None = None


class Fields(Section):
    """Names of fields, at any depth of arguments, results and context."""

    fields: list[Text] = []


class Tolerance(Section):
    """Two numbers match when they differ by no more than this."""

    within: Annotated[float, Meta(ge=0)]


FieldRule = Literal["exact", "ignore", "unordered", "text"] | Tolerance


class Waiver(Section, kw_only=True):
    """Sets a check's findings aside, all or those on one subject, up to and including a day."""

    check: Text
    subject: Text | None = None
    reason: Text
    expires: datetime.date


class Dismissal(Section, kw_only=True):
    """Sets one finding of one conversation aside for good. `keptword show` prints the entry."""

    conversation: Text
    check: Text
    finding: Annotated[str, Meta(pattern="^f[0-9a-f]{15}$")]
    reason: Text


class CustomCheck(Section, kw_only=True):
    """A Python function of a trajectory: `module:name`, or `file.py:name` beside the policy."""

    id: Id
    function: Text
    dimension: Dimension = "rule_compliance"


class Criterion(Section, kw_only=True):
    """A statement that the model judge holds each conversation to, if `when` is true of it."""

    id: Id
    text: Text
    when: Expression | None = None
    dimension: Dimension = "expression_quality"


class PolicyFile(Section, kw_only=True):
    """A keptword policy. Every section is optional."""

    schema: str = POLICY_SCHEMA
    tools: dict[str, ToolMeaning | list[ToolMeaning]] = {}
    boilerplate: list[Text] = []
    checks: dict[str, Level] = {}
    define: dict[str, Expression] = {}
    rules: list[Rule] = []
    wording: list[Wording] = []
    secrets: Fields = field(default_factory=Fields)
    redact: Fields = field(default_factory=Fields)
    matching: dict[str, dict[str, FieldRule]] = {}
    waivers: list[Waiver] = []
    dismissed: list[Dismissal] = []
    custom: list[CustomCheck] = []
    criteria: list[Criterion] = []
    languages: list[Text] = []


class Policy(PolicyFile, kw_only=True):
    """A loaded policy. It needs no file or clock, and can be pickled and stored in a run.

    `waivers` holds those in force on the day of loading. `code` is the text of the Python files
    that custom checks name; no custom check is imported or run unless `code_allowed`.
    """

    expired_waivers: list[Waiver] = []
    language_data: list[dict[str, Any]] = []
    code: dict[str, str] = {}
    code_allowed: bool = False

    def entry_for(self, tool: str) -> str | None:
        """The key under `tools` that is this name, or else the first glob that matches it."""
        if tool in self.tools:
            return tool
        return next((pattern for pattern in self.tools if fnmatchcase(tool, pattern)), None)

    def meanings(self, tool: str) -> list[ToolMeaning]:
        entry = self.entry_for(tool)
        return [] if entry is None else listed(self.tools[entry])

    def field_rules(self, tool: str) -> dict[str, FieldRule]:
        """How a tool's arguments are compared with expected ones; its own entry beats a glob."""
        rules: dict[str, FieldRule] = {}
        for pattern, entry in self.matching.items():
            if fnmatchcase(tool, pattern):
                rules |= entry
        return rules | self.matching.get(tool, {})
