"""A trajectory as the checks see it: under a policy, with shared work done once."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

from msgspec import Struct

from keptword.checks.calls import Call, Correction, read_calls
from keptword.checks.languages import Language
from keptword.checks.prose.detection import LanguageMix, detect_languages
from keptword.core.masking import Masker
from keptword.core.report import Evidence
from keptword.core.trajectory import Trajectory
from keptword.policy.expressions import ExpressionError
from keptword.policy.model import Policy

__all__ = ["Call", "Conversation", "Utterance"]

T = TypeVar("T")


class Utterance(Struct, gc=False):
    turn: int
    text: str


class Conversation:
    """`replies` holds all that the agent said to the customer, through a tool as well.

    `uncorrected` has unchecked evidence for each call whose entry in the policy gave no answer.
    """

    def __init__(self, trajectory: Trajectory, policy: Policy) -> None:
        self.trajectory = trajectory
        self.policy = policy
        self.calls = read_calls(trajectory)
        self.replies = self._said_by("assistant")
        self.uncorrected: list[Evidence] = []
        self._derived: dict[Callable[[Conversation], Any], Any] = {}
        if policy.tools:
            self._correct_calls()

    @cached_property
    def customer_messages(self) -> list[Utterance]:
        return self._said_by("user")

    @cached_property
    def masker(self) -> Masker:
        return Masker(self.trajectory, self.policy.secrets.fields, self.policy.redact.fields)

    @cached_property
    def language_mix(self) -> LanguageMix:
        return detect_languages([reply.text for reply in self.replies], self.policy.language_data)

    @property
    def languages(self) -> list[Language]:
        """The covered languages in which the agent wrote; never empty."""
        return self.language_mix.languages

    def derived(self, build: Callable[["Conversation"], T]) -> T:
        """`build(self)`, computed once for all the checks that need it."""
        if build not in self._derived:
            self._derived[build] = build(self)
        result: T = self._derived[build]
        return result

    def _said_by(self, role: str) -> list[Utterance]:
        return [
            Utterance(message.turn, message.content)
            for message in self.trajectory.messages
            if message.role == role and message.visible and message.content
        ]

    def _correct_calls(self) -> None:
        for call in self.calls:
            try:
                Correction(call, self.trajectory, self.policy).apply()
            except ExpressionError as error:
                self.uncorrected.append(_uncorrected(call, error))
            if call.customer_text and call.actor == "agent":
                self.replies.append(Utterance(call.turn, call.customer_text))
        self.replies.sort(key=lambda reply: reply.turn)


def _uncorrected(call: Call, error: ExpressionError) -> Evidence:
    return Evidence(
        check="tool-entry-error",
        verdict="uncertain",
        turn=call.turn,
        detail=f"The policy's entry for {call.name} cannot be evaluated: {error.problem}",
        call=call.index,
        subject=call.name,
        unchecked=True,
    )
