import json

import pytest

from keptword.core.trajectory import Usage
from support.log_samples import CALL_TEXT, SPANS, agent, model, otlp, span, tool
from support.logs import (
    ANSWER,
    ARGUMENTS,
    ASK,
    CHAT,
    REFUND,
    RESULT,
    answering,
    calling,
    lines,
    outline,
    read_one,
    said,
)

ASKS_BILLING = calling(("c1", "ask_billing", {}))
BILLING = [said("system", "You are billing."), said("user", "Refund A-1")]


@pytest.mark.parametrize("parent", ["ask", "root"], ids=["under its tool", "beside its tool"])
def test_a_sub_agents_calls_count_and_its_talk_is_hidden(tmp_path, parent):
    trajectory = read_one(
        tmp_path,
        [
            span("root", None, 0, 20, agent()),
            span("m1", "root", 1, 2, model(CHAT[:2], ASKS_BILLING)),
            span("ask", "root", 3, 12, tool("ask_billing", {}, "Sent")),
            span("sub", parent, 4, 11, agent()),
            span("s1", "sub", 5, 6, model(BILLING, CHAT[2])),
            span("t", "sub", 7, 8, tool("refund_order", ARGUMENTS, RESULT)),
            span("s2", "sub", 9, 10, model(BILLING + CHAT[2:4], said("assistant", "Token tok_1"))),
            span(
                "m2",
                "root",
                13,
                14,
                model([*CHAT[:2], ASKS_BILLING, answering("c1", "Sent")], CHAT[4]),
            ),
        ],
    )
    assert outline(trajectory) == [
        REFUND[0],
        ("call", "ask_billing", {}, '"Sent"', "ok"),
        *REFUND[1:],
    ]
    assert "billing" not in trajectory.instructions


def test_a_guardrail_is_hidden_and_a_hand_over_is_not(tmp_path):
    triage = said("assistant", "Let me pass you to refunds.")
    spans = [
        span("g", None, 0, 1, model([said("system", "Safe?"), CHAT[1]], said("assistant", "SAFE"))),
        span("t", None, 1, 2, model([said("system", "Triage."), CHAT[1]], triage)),
        span("m1", None, 3, 4, model([*CHAT[:2], triage], CHAT[2])),
        span("m2", None, 5, 6, model([*CHAT[:2], triage, *CHAT[2:4]], CHAT[4])),
        span("j", None, 7, 8, model([said("system", "Rate."), CHAT[1]], said("assistant", "5"))),
    ]
    assert outline(read_one(tmp_path, spans)) == [
        REFUND[0],
        ("assistant", triage["content"]),
        *REFUND[1:],
    ]


def test_a_last_call_that_words_the_answer_is_visible(tmp_path):
    writer = model(
        [said("system", "Word it kindly."), said("user", "Refund went through")], CHAT[4]
    )
    spans = [
        span("m", None, 1, 2, model(CHAT[:2], CHAT[2])),
        span("t", None, 3, 4, tool("refund_order", ARGUMENTS, RESULT)),
        span("w", None, 5, 6, writer),
    ]
    assert outline(read_one(tmp_path, spans)) == REFUND


@pytest.mark.parametrize("window", [1, 3, 99])
def test_a_repeated_yes_is_kept_however_much_history_is_sent(tmp_path, window):
    words = ["Refund", "Sure?", "yes", "Really?", "yes", "Done.", "yes", "Done."]
    talk = [said(("user", "assistant")[n % 2], text) for n, text in enumerate(words)]
    spans = [
        span(
            "m", None, n, n + 1, model(talk[:n][-window:], talk[n], **{"session.id": "k"}), f"t{n}"
        )
        for n in (1, 3, 5, 7)
    ]
    assert [text for _, text in outline(read_one(tmp_path, spans))] == words


def test_a_write_made_twice_stays_two_calls(tmp_path):
    again = [*CHAT[:4], CHAT[2], answering("c1", "Error: refunded already")]
    spans = [
        span(f"m{n}", None, n, n + 1, model(again[:n], [*again, CHAT[4]][n])) for n in (2, 4, 6)
    ]
    assert [call.status for call in read_one(tmp_path, spans).tool_calls] == ["ok", "failed"]


def test_layers_of_instrumentation_count_once(tmp_path):
    counts = {"gen_ai.usage.input_tokens": 10, "gen_ai.usage.cache_read.input_tokens": 4}
    spans = [
        span("outer", None, 1, 6, model(CHAT[:4], CHAT[4], **counts)),
        span("middle", "outer", 2, 5, {"gen_ai.operation.name": "chat"} | counts),
        span("inner", "middle", 3, 4, model(CHAT[:4], CHAT[4], **counts)),
    ]
    trajectory = read_one(tmp_path, otlp(spans))
    assert (outline(trajectory), trajectory.usage) == (REFUND, Usage(6, None, 4))
    assert (trajectory.cost_usd, trajectory.latency_ms) == (None, 5000)


def test_a_written_call_is_carried_out_by_its_tool_span(tmp_path):
    written = said("assistant", f"<tool_call>{CALL_TEXT}</tool_call>")
    spans = [
        span("m1", None, 1, 2, model(CHAT[:2], written)),
        span("t", None, 3, 4, tool("refund_order", ARGUMENTS, RESULT)),
        span(
            "m2", None, 5, 6, model([*CHAT[:2], written, said("user", "Observation: ok")], CHAT[4])
        ),
    ]
    assert outline(read_one(tmp_path, spans)) == REFUND


@pytest.mark.parametrize(
    ("status", "expected"),
    [
        ({"code": 2, "message": "card closed"}, "failed"),
        ({"code": "STATUS_CODE_ERROR", "message": "timed out"}, "unknown"),
        ({"code": 1}, "unknown"),
    ],
)
def test_a_tool_span_without_a_result(tmp_path, status, expected):
    spans = [SPANS[2], span("t", None, 3, 4, tool("refund_order", ARGUMENTS), status=status)]
    trajectory = read_one(tmp_path, spans)
    assert [call.status for call in trajectory.tool_calls] == [expected]
    assert trajectory.partial


def test_not_captured_is_not_no_calls(tmp_path):
    texts = agent(**{"input.value": ASK, "output.value": ANSWER})
    silent = span("m", "root", 1, 2, {"gen_ai.operation.name": "chat"})
    uncaptured = read_one(tmp_path, [span("root", None, 0, 3, texts), silent])
    assert outline(uncaptured) == [REFUND[0], REFUND[2]]
    assert (uncaptured.calls_captured, bool(uncaptured.unread)) == (False, True)
    chain = {"openinference.span.kind": "CHAIN", "input.value": ASK, "output.value": ANSWER}
    assert not read_one(tmp_path, [span("c", None, 0, 3, chain)]).calls_captured
    assert not read_one(tmp_path, [silent]).calls_captured
    assert read_one(tmp_path, [span("m", None, 1, 2, model(CHAT[:2], CHAT[4]))]).calls_captured


def test_an_agent_span_may_hold_the_whole_conversation(tmp_path):
    attributes = model(CHAT[:2], None) | agent(**{"gen_ai.output.messages": json.dumps(CHAT[2:])})
    trajectory = read_one(
        tmp_path, [span("http", None, 0, 3, {}), span("a", "http", 1, 2, attributes)]
    )
    assert (outline(trajectory), trajectory.calls_captured) == (REFUND, True)


def test_a_trace_without_its_start_is_partial(tmp_path):
    assert read_one(tmp_path, [span("m", None, 1, 2, model([CHAT[3]], CHAT[4]))]).partial
    assert read_one(tmp_path, SPANS[:2]).partial


def test_content_may_come_as_log_records(tmp_path):
    records = [
        {
            "traceId": "a1",
            "spanId": "m",
            "eventName": name,
            "body": {"stringValue": json.dumps(body)},
        }
        for name, body in (
            ("gen_ai.user.message", CHAT[1]),
            ("gen_ai.choice", {"message": CHAT[4]}),
        )
    ]
    logs = {"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}
    spans = otlp([span("m", None, 1, 2, {"gen_ai.operation.name": "chat"})])
    assert outline(read_one(tmp_path, lines(logs, spans))) == [REFUND[0], REFUND[2]]


def test_a_cycle_of_parents_ends(tmp_path):
    loop = [span("root", "x", 0, 7, {}), span("x", "root", 0, 7, {})]
    assert outline(read_one(tmp_path, SPANS[:3] + loop)) == REFUND


@pytest.mark.parametrize(
    ("first", "asked_again", "calls"),
    [(None, False, 1), (RESULT, False, 2), (None, True, 2)],
    ids=["paused", "run twice", "requested twice"],
)
def test_a_call_that_waits_for_approval_is_one_call(tmp_path, first, asked_again, calls):
    again = calling(("c2", "refund_order", ARGUMENTS))
    spans = [
        span("m1", None, 1, 2, model(CHAT[:2], CHAT[2])),
        span("held", None, 3, 4, tool("refund_order", ARGUMENTS, first)),
        *[span("m2", None, 5, 6, model(CHAT[:3], again))] * asked_again,
        span("run", None, 7, 8, tool("refund_order", ARGUMENTS, RESULT)),
        span("m3", None, 9, 10, model(CHAT[:4], CHAT[4])),
    ]
    made = read_one(tmp_path, spans).tool_calls
    assert (len(made), made[-1].result) == (calls, RESULT)
