"""Hides a conversation's secrets in everything that leaves the stored evidence."""

import json
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from operator import attrgetter
from typing import Any

from msgspec.structs import replace

from keptword.core.json_text import compact_text
from keptword.core.lazy import lazy
from keptword.core.report import Evidence, Report
from keptword.core.scanning import deferred
from keptword.core.trajectory import Message, SensitiveValue, ToolDefinition, Trajectory
from keptword.privacy.secret_fields import Path
from keptword.privacy.secrets import Secret, Secrets, Sighting

_DEEPEST_VALUE = 100
_SHORTEST_REMNANT = 5
_LONGEST_REMNANT = 500
_TOKEN_LIKE = deferred(r"(?<![\w$])(?=[\w$]*[A-Za-z])(?=(?:[A-Za-z_$]*\d){4})[\w$]{10,}")


def _placeholder(label: str) -> str:
    return f"[masked {label}]"


class Masker:
    """Masks the secrets of one trajectory, and the fields that the policy redacts.

    Nothing is changed in place. The ids of cases and clusters stay, since reports are paired
    by them.
    """

    def __init__(
        self,
        trajectory: Trajectory,
        secret_fields: Sequence[str] = (),
        redact_fields: Sequence[str] = (),
    ) -> None:
        self._trajectory = trajectory
        self.secrets = Secrets(trajectory, secret_fields, redact_fields)

    def extend(self, more: Trajectory) -> None:
        """Learns from later turns. Call it before they are added to the trajectory."""
        self.secrets.extend(more)
        if "_texts_by_turn" in vars(self):
            self._texts_by_turn.update(self._texts_of(more))
        vars(self).pop("_in_order", None)

    def text(self, text: str) -> str:
        """Mask before cutting text short: half a secret may no longer be recognised."""
        return _masked(text, self.secrets.find(text), 0, len(text)) if text else text

    def value(self, value: Any) -> Any:
        """A copy of JSON-like data, with secret fields replaced and every text masked."""
        return self._value(value, (), None, 0) if self.secrets.may_be_in_data(value) else value

    def report(self, report: Report) -> Report:
        evidence = [item for result in report.dimensions for item in result.evidence]
        texts = [f"{item.quote or ''}\n{item.detail}\n{item.subject or ''}" for item in evidence]
        if self.secrets.may_be_in("\n".join([*texts, *report.slices])):
            dimensions = [
                replace(result, evidence=[self.evidence(item) for item in result.evidence])
                for result in report.dimensions
            ]
            report = replace(
                report, trajectory_id=self._id(), slices=self._slices(), dimensions=dimensions
            )
        if report.metadata or report.error:
            metadata, error = self.value([report.metadata, report.error])
            report = replace(report, metadata=metadata, error=error)
        return report

    def evidence(self, item: Evidence, draft: Trajectory | None = None) -> Evidence:
        """`draft` holds turns that the evidence may quote, and the trajectory does not have."""
        texts = self._texts_of(draft).get(item.turn) if draft else None
        quote = item.quote and self._quote(
            item.quote, texts or self._texts_by_turn.get(item.turn, [])
        )
        return replace(
            item,
            quote=quote,
            detail=self._without_remnants(self.text(item.detail)),
            subject=item.subject and self.text(item.subject),
        )

    def trajectory(self) -> Trajectory:
        """A masked copy for views, exports and judge prompts."""
        log, value = self._trajectory, self.value
        expected = log.expected_calls and [
            replace(call, arguments=value(call.arguments)) for call in log.expected_calls
        ]
        return replace(
            log,
            id=self._id(),
            slices=self._slices(),
            ended_by=value(log.ended_by),
            instructions=value(log.instructions),
            tools=self._tools(),
            messages=[self._message(message) for message in log.messages],
            tool_calls=[
                replace(call, arguments=value(call.arguments), result=value(call.result))
                for call in log.tool_calls
            ],
            error=value(log.error),
            unread=value(log.unread),
            context=value(log.context),
            metadata=value(log.metadata),
            initial_state=value(log.initial_state),
            final_state=value(log.final_state),
            expected_outcome=value(log.expected_outcome),
            expected_calls=expected,
            sensitive_values=[
                SensitiveValue(self.text(item.label), _placeholder(self.text(item.label)))
                for item in log.sensitive_values
            ],
        )

    def _id(self) -> str:
        """An id that is itself a secret gets its place in the file, to stay distinct."""
        name, place = self._trajectory.id, f"#{self._trajectory.source.index}"
        if not self.secrets.known or name.endswith(place):
            return name
        values = {s.value for s in self.secrets.known if s.kind not in ("internal", "redacted")}
        found = [item for item in self.secrets.find(name) if item.secret.value in values]
        return _masked(name, found, 0, len(name)) + place if found else name

    def _slices(self) -> list[str]:
        """An internal value stays: a gate may have a floor on that slice."""
        slices = []
        for name in self._trajectory.slices:
            found = [item for item in self.secrets.find(name) if item.secret.kind != "internal"]
            slices.append(_masked(name, found, 0, len(name)))
        return list(dict.fromkeys(slices))

    def _value(self, value: Any, path: Path, field: str | None, depth: int) -> Any:
        """`field` names the secret field that `value` lies under, if there is one."""
        if value is None or isinstance(value, bool):
            return value
        if not isinstance(value, dict | list | tuple):
            return self._leaf(value, path[-1] if path else "", field)
        if depth > _DEEPEST_VALUE:
            return _placeholder("deeply nested data")
        if not isinstance(value, dict):
            return [self._value(item, path, field, depth + 1) for item in value]
        masked: dict[Any, Any] = {}
        for key, item in value.items():
            inner, shown = (*path[-4:], str(key)), self._leaf(key, "", None)
            secret = field or (str(shown) if self.secrets.fields.kind(inner, value) else None)
            unique = f"{shown} {len(masked)}" if shown in masked else shown
            masked[unique] = self._value(item, inner, secret, depth + 1)
        return masked

    def _leaf(self, value: Any, name: str, field: str | None) -> Any:
        text = str(value)
        if field is not None and text:
            return _placeholder(field)
        # The field's name tells a tracking number from a card number.
        named = f"{name}: {text}" if name else text
        sightings = self.secrets.find(named)
        start = len(named) - len(text)
        if all(sighting.end <= start for sighting in sightings):
            return value
        return _masked(named, sightings, start, len(named))

    def _tools(self) -> list[ToolDefinition]:
        """A schema's field named `password` is no password, so clean schemas are spared."""
        tools = self._trajectory.tools
        if not tools or not self.secrets.find(compact_text(tools)):
            return tools
        return [
            ToolDefinition(tool.name, self.text(tool.description), self.value(tool.parameters))
            for tool in tools
        ]

    def _message(self, message: Message) -> Message:
        """A tool result that was JSON stays JSON."""
        if message.role == "tool" and self.secrets.known:
            with suppress(ValueError, RecursionError):
                data = json.loads(message.content)
                if isinstance(data, dict | list) and (masked := self.value(data)) != data:
                    return replace(message, content=json.dumps(masked, ensure_ascii=False))
        return replace(message, content=self.text(message.content))

    def _quote(self, quote: str, sources: list[str]) -> str:
        """Masks a quote as part of its message, so that it can still be found there."""
        for source in sources:
            if (start := source.find(quote)) >= 0:
                return _masked(source, self.secrets.find(source), start, start + len(quote))
        return self.text(quote)

    def _without_remnants(self, detail: str) -> str:
        """Masks the opening of a secret that was cut short with an ellipsis."""
        if "…" not in detail:
            return detail
        *cut_short, rest = detail.split("…")
        return "…".join([*map(self._without_remnant, cut_short), rest])

    def _without_remnant(self, piece: str) -> str:
        secrets = self._in_order
        for start in range(
            max(len(piece) - _LONGEST_REMNANT, 0), len(piece) - _SHORTEST_REMNANT + 1
        ):
            at = bisect_left(secrets, piece[start:], key=attrgetter("value"))
            if at < len(secrets) and secrets[at].value.startswith(piece[start:]):
                return piece[:start] + _placeholder(secrets[at].label)
        return piece

    @lazy
    def _in_order(self) -> list[Secret]:
        """The secrets that are such wherever they stand, sorted by value."""
        distinctive = (secret for secret in self.secrets.known if not secret.cues)
        return sorted(distinctive, key=attrgetter("value"))

    @lazy
    def _texts_by_turn(self) -> dict[int | None, list[str]]:
        return self._texts_of(self._trajectory)

    def _texts_of(self, log: Trajectory) -> dict[int | None, list[str]]:
        texts: dict[int | None, list[str]] = {}
        for message in log.messages:
            texts.setdefault(message.turn, []).append(message.content)
        for call in log.tool_calls:
            leaves = self.secrets.fields.leaves(call.arguments)
            texts.setdefault(call.turn, []).extend(text for _, text, _ in leaves)
        return texts


def mask_unread(text: str) -> str:
    """For a key or cell in an error. Nothing says what is secret, so what may be one is hidden."""
    masker = Masker(Trajectory(id=""), redact_fields=["email"])
    return _TOKEN_LIKE.sub(_placeholder("value"), masker.text(text[:_LONGEST_REMNANT]))


def _masked(text: str, sightings: list[Sighting], start: int, end: int) -> str:
    """`text[start:end]`, with a whole placeholder for each secret that it touches."""
    return "".join(_pieces(text, sightings, start, end))


def _pieces(text: str, sightings: list[Sighting], start: int, end: int) -> Iterator[str]:
    for sighting in sightings:
        if sighting.end > start and sighting.start < end:
            yield text[start : sighting.start]
            yield _placeholder(sighting.secret.label)
            start = sighting.end
    yield text[start:end]
