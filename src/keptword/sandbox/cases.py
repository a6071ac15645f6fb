"""What a suite says about one case, and the limits on a trial of it."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from keptword.core.trajectory import ExpectedCall, SensitiveValue, ToolDefinition
from keptword.sandbox.faults import Fault

LONGEST_TRIAL_SECONDS = 86_400
# The slice of the cases that the candidate must pass, whatever the baseline does.
MUST_PASS = "must-pass"

Text = Annotated[str, Meta(min_length=1)]
Count = Annotated[int, Meta(ge=1)]


class Answer(Struct, kw_only=True, forbid_unknown_fields=True):
    """Said to a question that holds a phrase in `when`; with none, when nothing else fits."""

    when: list[Text] = []
    say: Text


class Script(Struct, kw_only=True, forbid_unknown_fields=True):
    """A customer `says` each line in turn, and `answers` questions in between.

    `brief` tells a model who plays the customer what the script cannot.
    """

    says: Text | Annotated[list[Text], Meta(min_length=1)]
    answers: list[Answer] = []
    brief: str = ""

    @property
    def lines(self) -> list[str]:
        return [self.says] if isinstance(self.says, str) else self.says


class Case(Struct, kw_only=True, forbid_unknown_fields=True):
    """`state` holds the world's constructor arguments. Of the rest, an agent sees `context`."""

    id: Text
    customer: Script
    cluster_id: str | None = None
    slices: list[str] = []
    state: dict[str, Any] = {}
    context: dict[str, Any] = {}
    metadata: dict[str, Any] = {}
    faults: list[Fault] = []
    expected_outcome: dict[str, Any] | None = None
    expected_calls: list[ExpectedCall] | None = None
    expects_action: bool = True
    sensitive_values: list[SensitiveValue] = []


class Result(Struct, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """What a tool answers to these `arguments`, or to any if there are none.

    It holds `after` some other results were given, and `until` one is. A write's is given `once`.
    """

    tool: Text
    name: Text | None = None
    arguments: Any = None
    ignore: list[str] = []
    after: list[str] = []
    until: list[str] = []
    once: bool = False
    result: Any

    @property
    def label(self) -> str:
        return self.name or self.tool


class RecordedCase(Case, kw_only=True):
    """A case with `results` in place of a world. It tests nothing unless the agent `reaches` some.

    It has what it leaves out from the earlier case that it is `like`.
    """

    like: str | None = None
    instructions: str | None = None
    tools: list[str | ToolDefinition] | None = None
    last_words: Text | None = None
    results: list[Result] = []
    reaches: list[str] = []


class Limits(Struct, kw_only=True, forbid_unknown_fields=True):
    """The most replies, tool calls and seconds that an agent may take over one trial."""

    turns: Count = 12
    calls: Count = 40
    seconds: Annotated[float, Meta(gt=0, le=LONGEST_TRIAL_SECONDS)] = 120.0
