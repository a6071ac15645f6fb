"""What `show` gives: one conversation with its reasons, in the terminal or as a page."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from keptword.core.text import one_line
from keptword.runs.layout import removed_on_failure
from keptword.views.conversation.reasons import Reason
from keptword.views.excerpts import MARK_CLOSE, MARK_OPEN
from keptword.views.naming import Facts, Titles
from keptword.views.output.lines import Line, Span, line, print_lines
from keptword.views.output.pages import render_page

PAGE_SIGN = rb"<title>Conversation "

# These passes are shown beside their words, and not again.
_ROUTINE = ("backed-claim", "derived-value")
_MARGIN = 15
_MESSAGE_CHARACTERS = 4000
_DATA_CHARACTERS = 400
_STYLES = {
    **dict.fromkeys(("fail", "reject"), "fail"),
    **dict.fromkeys(("suspicious", "review"), "uncertain"),
    **dict.fromkeys(("pass", "accept"), "pass"),
    "unchecked": "unchecked",
    "not_applicable": "muted",
}

Json = dict[str, Any]


class Explanation(NamedTuple):
    """`view` is from `conversation_view`. `notices` say where it differs from the run's report."""

    view: Json
    reasons: list[Reason]
    titles: Titles
    notices: list[str]


def write_explanation(path: Path, explanation: Explanation) -> None:
    """The page names no other conversation, log or run."""
    with removed_on_failure(path):
        path.write_text(explanation_page(explanation), encoding="utf-8", newline="\n")


def explanation_page(explanation: Explanation, facts: Facts | None = None) -> str:
    view, reasons, titles, notices = explanation
    return render_page(
        "conversation.html",
        view=view | {"reasons": reasons},
        titles=titles,
        notices=notices,
        facts=facts or [],
    )


def print_explanation(explanation: Explanation) -> None:
    """The verdicts come last, where the eye lands once the conversation has scrolled by."""
    view = explanation.view
    facts = ", ".join(f"{name}: {one_line(value)}" for name, value in view["facts"])
    print_lines([line((one_line(view["title"]), "heading"), (facts and f"  {facts}", "muted"))])
    print_lines([line(), *_events(view, explanation.reasons), line()])
    # One cause, such as an uncovered language, can leave several dimensions unchecked.
    told: set[str] = set()
    for finding in view["findings"]:
        lines = list(_finding(finding))
        if (finding["check"] not in _ROUTINE or finding["fixes"]) and repr(lines) not in told:
            told.add(repr(lines))
            print_lines([*lines, line()])
    for result in view["dimensions"]:
        title = explanation.titles[result["name"]]
        print_lines([line(_badge(result["status"], 11), title, (f"  [{result['name']}]", "muted"))])
    recommendation = view["recommendation"]
    print_lines(
        [line(), line(f"{one_line(view['title'])}: ", (recommendation, _STYLES[recommendation]))]
    )
    print_lines(line((notice, "uncertain"), indent=2) for notice in explanation.notices)


def _events(view: Json, reasons: list[Reason]) -> Iterator[Line]:
    """Words that the agent sent through a tool have their reasons under that call."""
    of_call: dict[int | None, list[Reason]] = defaultdict(list)
    of_turn: dict[int, list[Reason]] = defaultdict(list)
    for reason in reasons:
        (of_turn[reason.turn] if reason.call is None else of_call[reason.call]).append(reason)
    quoting: dict[int, list[Json]] = defaultdict(list)
    for finding in (each for each in view["findings"] if each["quote"]):
        quoting[finding["turn"]].append(finding)
    events = [*((None, message) for message in view["messages"]), *enumerate(view["calls"])]
    for index, event in sorted(events, key=lambda pair: pair[1]["turn"]):
        turn = event["turn"]
        if index is None:
            speaker = event["speaker"] if event["visible"] else "unseen"
            yield _said(turn, speaker, *_marked(event["text"], quoting[turn]))
        else:
            request = f"{event['name']}({event['arguments']})"
            yield _said(turn, "call", one_line(request, _DATA_CHARACTERS))
            if event["result"] is not None:
                yield _said("", "result", one_line(event["result"], _DATA_CHARACTERS))
        verdicts = quoting.pop(turn, [])
        for reason in (*of_call[index], *of_turn.pop(turn, ())):
            yield _aside(f"- {one_line(reason.heading, 400)}")
            for step in reason.steps:
                yield _aside(f"    {one_line(step.text, 400)} ", (f"[{step.rule}]", "muted"))
            for finding in (each for each in verdicts if f"“{each['quote']}”" == reason.heading):
                yield _aside("    ", _badge(finding["status"]), one_line(finding["detail"], 400))


def _said(turn: object, speaker: str, *parts: str | Span) -> Line:
    return line((f"{turn:>3} {speaker:<8} | ", "muted"), *parts, indent=_MARGIN)


def _aside(*parts: str | Span) -> Line:
    return line(" " * _MARGIN, *parts, indent=_MARGIN + 6)


def _marked(text: str, findings: list[Json]) -> list[str | Span]:
    """Where the words of two findings overlap, the worse one's are marked."""
    parts: list[str | Span] = [one_line(text, _MESSAGE_CHARACTERS)]
    for finding in (each for each in findings if each["status"] != "pass"):
        quote = one_line(finding["quote"], _MESSAGE_CHARACTERS)
        for at, part in enumerate(parts):
            if quote and isinstance(part, str) and quote in part:
                before, _, after = part.partition(quote)
                parts[at : at + 1] = [before, (MARK_OPEN + quote + MARK_CLOSE, "mark"), after]
                break
    return parts


def _finding(finding: Json) -> Iterator[Line]:
    """Lines of policy start at the margin and are never wrapped, so that they can be copied."""
    place = f" at turn {finding['turn']}" if finding["turn"] else ""
    yield line(
        _badge(finding["status"]),
        (f"{one_line(finding['title'])}{place}", "heading"),
        (f"  [{one_line(finding['check'])}]", "muted"),
        indent=4,
    )
    if finding["quote"]:
        yield line(f"    Said: {one_line(finding['quote'], 400)}", indent=10)
    yield line(f"    Why: {one_line(finding['detail'], 1000)}", indent=9)
    if finding["remedy"]:
        yield line(f"    {finding['remedy']}", indent=4)
    for condition, lines in finding["fixes"]:
        yield line()
        yield line((f"# {one_line(condition, 400)}, add to your policy:", "muted"))
        yield from map(line, lines.split("\n"))


def _badge(status: str, width: int = 0) -> Span:
    name = "n/a" if status == "not_applicable" else status.upper()
    return f"{name} ".ljust(width), _STYLES[status]
