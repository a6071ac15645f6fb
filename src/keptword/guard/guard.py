"""`keptword.Guard`: one policy, and rulings by it on any number of conversations."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any
from uuid import uuid4

from keptword.checks.grading import Finding
from keptword.checks.policies import open_policy
from keptword.core.errors import ConfigError, InputError
from keptword.core.report import Evidence
from keptword.core.trajectory import Trajectory
from keptword.guard.conversation import Conversation, following
from keptword.guard.reading import read_history, read_messages, take_call
from keptword.guard.record import LOG, Record, as_chat, held_back
from keptword.guard.ruling import OnError, Ruling, is_error, ruling_on
from keptword.policy.model import Policy

History = Iterable[Any] | Mapping[str, Any] | os.PathLike[str]

FALLBACK = (
    "I'm sorry, I can't confirm this for you right now. "
    "Please contact our support team, who can check where it stands."
)
_KEPT_FIELDS = ("instructions", "tools", "context", "metadata", "sensitive_values", "partial")


class Guard:
    """Rules on an agent's replies and calls before they take effect, with no model call.

    It keeps no conversation, so threads and tasks may share one. Only its constructor raises.

    Args:
        policy: A policy file, which is read once.
        on_error: What happens to a reply or call when keptword fails, or cannot read the history.
            With `allow` it is only flagged.
        shadow: Flag, log and record what would be blocked, and hold nothing back.
        record: A JSON Lines file to append to, which `keptword verify` reads.
        tries: How many drafts of one message an adapter asks the model for.
        fallback: What an adapter tells the customer when all of them were blocked.
    """

    def __init__(
        self,
        policy: str | os.PathLike[str] | Policy | None = None,
        *,
        on_error: OnError = "allow",
        shadow: bool = False,
        record: str | os.PathLike[str] | None = None,
        tries: int = 3,
        fallback: str = FALLBACK,
    ) -> None:
        if on_error not in ("allow", "block"):
            raise ConfigError(f"{on_error!r} is no choice", "on_error", 'Use "allow" or "block".')
        if type(tries) is not int or tries < 1:
            raise ConfigError(f"{tries!r} is no number of tries", "tries", "Use 1 or more.")
        if not isinstance(fallback, str) or not fallback.strip():
            raise ConfigError("it has no words", "fallback", "Give the message as text.")
        self.policy = policy if isinstance(policy, Policy) else open_policy(policy)
        self.on_error, self.shadow, self.tries, self.fallback = on_error, shadow, tries, fallback
        self.record = None if record is None else Record(record)

    def check_reply(self, messages: History, draft: Any) -> Ruling:
        """Rule on what the agent is about to say.

        `messages` is the conversation so far, without the draft. `draft` is text, or the
        assistant's whole message, which shows whether calls come with the words.
        """
        said = {"role": "assistant", "content": draft} if isinstance(draft, str) else draft

        def judge(history: Trajectory, draft: Trajectory) -> list[Finding]:
            conversation = Conversation(history, self.policy, judges_calls=False)
            return conversation.findings(following(history, draft))

        return self._check(messages, said, judge)

    def check_call(self, messages: History, tool: str, arguments: Any = None) -> Ruling:
        """Rule on a call before it runs. `arguments` is a mapping, or its JSON text.

        `messages` may end with the assistant's message that asks for the call.
        """
        request = {"role": "assistant", "tool_calls": [{"name": tool, "arguments": arguments}]}

        def judge(history: Trajectory, draft: Trajectory) -> list[Finding]:
            draft, beside = take_call(history, draft)
            return Conversation(history, self.policy).findings(draft, beside)

        return self._check(messages, request, judge)

    def rule(self, find: Callable[[], list[Finding]]) -> Ruling:
        """The ruling on whatever `find` finds or raises, as it would be outside shadow mode."""
        try:
            ruling = ruling_on(find(), self.on_error)
        except Exception as error:
            ruling = ruling_on([("promise_action_consistency", _failure(error))], self.on_error)
        for item in filter(is_error, ruling.findings):
            LOG.warning("A draft was not fully checked (%s): %r", ruling.action, item.detail)
        if ruling.action == "block":
            checks = ", ".join(dict.fromkeys(item.check for item in ruling.findings))
            LOG.info("%s: %s", "Would block" if self.shadow else "Blocked", checks)
        return ruling

    def _check(
        self,
        messages: History,
        message: Any,
        judge: Callable[[Trajectory, Trajectory], list[Finding]],
    ) -> Ruling:
        history = draft = Trajectory(id="")

        def find() -> list[Finding]:
            nonlocal history, draft
            history = read_history(messages)
            draft = read_messages([message])
            if any(said.role not in ("assistant", "tool") for said in draft.messages):
                raise InputError("the draft is not the assistant's message")
            return judge(history, draft)

        ruling = self.rule(find)
        is_held = ruling.action == "block" and not self.shadow
        if self.record and ruling.action != "allow":
            ending = held_back(draft, ruling.feedback) if is_held else as_chat(draft)
            fields = {name: getattr(history, name) for name in _KEPT_FIELDS}
            fields |= {"partial": history.partial or is_held, "shadow": self.shadow}
            self.record.write(
                uuid4().hex, **fields, messages=as_chat(history) + ending, rulings=[ruling]
            )
        is_spared = ruling.action == "block" and not is_held
        return Ruling("flag", ruling.findings, ruling.feedback) if is_spared else ruling


def _failure(error: Exception) -> Evidence:
    """An exception's own words may hold a secret. Those of an `InputError` never do."""
    cause = error if isinstance(error, InputError) else type(error).__name__
    detail = f"keptword could not check this: {cause}"
    return Evidence(check="verifier-error", verdict="uncertain", detail=detail, unchecked=True)
