import json

import msgspec
import pytest

from keptword.core.errors import InputError
from keptword.formats.reading import read_trajectories, trajectory_from_messages
from support.log_platforms import PLATFORMS
from support.log_samples import SAMPLES
from support.logs import ANSWER, ARGUMENTS, ASK, CHAT, RESULT, answering, calling, lines, read, said

LOGS = {name: [sample] for name, (_, sample) in SAMPLES.items()}
LOGS |= {name: records for name, (_, records) in PLATFORMS.items()}
CALL = {"name": "refund_order", "arguments": {"order_id": "B-2"}}
WRONG = [None, 7, "x", [], [[None, 1]], {"a": [1]}]


def fields_of(value, path=(), parent=None):
    """Each field's path without list positions, its object, and the object around that."""
    if isinstance(value, list):
        for item in value:
            yield from fields_of(item, path, parent)
    elif isinstance(value, dict) and value not in (ARGUMENTS, RESULT):
        for key, item in value.items():
            yield (*path, key), value, parent
            yield from fields_of(item, (*path, key), value)


def rename(key, holder, parent):
    holder["zork"] = holder.pop(key)


def move_down(key, holder, parent):
    holder["zork"] = {key: holder.pop(key)}


def move_up(key, holder, parent):
    if parent is not None:
        parent.setdefault("zork", []).append({key: holder.pop(key)})


def changed_logs(records, change):
    """The log with one field changed: wherever it occurs, and only where it last does."""
    filled = {path: None for path, holder, _ in fields_of(records) if _is_filled(holder[path[-1]])}
    # A key of n8n's `runData` is a node's name.
    for path in (path for path in filled if path[-2:-1] != ("runData",)):
        for scope in (slice(None), slice(-1, None)):
            changed = json.loads(json.dumps(records))
            places = [place for found, *place in fields_of(changed) if found == path]
            if len(places) > 1 or scope.start is None:
                for holder, parent in places[scope]:
                    change(path[-1], holder, parent)
                yield path, changed


def _is_filled(value):
    return bool(value) and isinstance(value, (str, list, dict))


def says_what_it_lacks(item):
    if isinstance(item, InputError):
        return True
    is_cut_trace = item.partial and "trace_id" in item.metadata
    return bool(item.unread) or not item.calls_captured or is_cut_trace


def facts(trajectories):
    replies = {
        m.content for t in trajectories for m in t.messages if m.role == "assistant" and m.visible
    }
    calls = [call for t in trajectories for call in t.tool_calls]
    requests = {json.dumps([call.name, call.arguments]) for call in calls}
    empty_successes = [c for c in calls if c.result_turn and not c.result and not c.flagged_error]
    return replies - {""}, requests, len(empty_successes)


@pytest.mark.parametrize("change", [rename, move_down, move_up])
@pytest.mark.parametrize("name", LOGS)
def test_no_renamed_or_moved_field_is_lost_in_silence(tmp_path, name, change):
    """Nothing marks a stray error flag, or a flat attribute that holds a bare object."""
    replies, requests, _ = facts(read(tmp_path, lines(*LOGS[name])))
    lost = []
    for path, records in changed_logs(LOGS[name], change):
        items = read(tmp_path, lines(*records))
        assert not any("keptword itself" in str(item) for item in items), path
        if not any(map(says_what_it_lacks, items)):
            still_said, still_called, empty_successes = facts(items)
            is_said = all(any(reply in text for text in still_said) for reply in replies)
            is_called = requests <= still_called or path[-1].endswith(".arguments")
            lost += (
                []
                if is_said and is_called and (not empty_successes or path[-1] == "error")
                else [".".join(path)]
            )
    assert not lost, lost


def unread(log):
    return trajectory_from_messages(log).unread


@pytest.mark.parametrize(
    ("log", "named"),
    [
        ([CHAT[1], {"role": "assistant", "delta": ANSWER}], "'delta'"),
        ([CHAT[1], said("assistant", "") | {"spoken": "Done."}], "'spoken'"),
        ([CHAT[1], said("assistant", "") | {"metadata": {"text": ANSWER}}], "'metadata' > 'text'"),
        ([CHAT[1], said("assistant", "Hello.") | {"addendum": ANSWER}], "'addendum'"),
        (
            [CHAT[1], said("assistant", "你好") | {"addendum": "您的退款已经办理完成。"}],
            "'addendum'",
        ),
        ([CHAT[1] | {"response": ANSWER}, said("assistant", "Hello.")], "'response'"),
        (
            [CHAT[1], CHAT[4] | {"metadata": {"ran": [CALL]}}],
            "a tool call under 'metadata' > 'ran'",
        ),
        ([CHAT[1], CHAT[4] | {"tools_used": ["refund_order"]}], "a tool call under 'tools_used'"),
        ({"messages": CHAT, "output": "I also sent a voucher."}, "'output'"),
        ({"messages": CHAT[:4], "choices": [{"message": CHAT[4]}]}, "'choices'"),
        ({"messages": CHAT[:4], "zork": ANSWER}, "'zork'"),
        ({"messages": CHAT, "later": [said("assistant", "Voucher sent")]}, "text under 'later'"),
        ({"messages": CHAT, "audit": json.dumps([CALL])}, "a tool call under 'audit'"),
        ({"messages": [*CHAT[:3], CHAT[4]], "ran": [CHAT[3]]}, "a tool result under 'ran'"),
        ([*CHAT[:3], {"role": "tool", "payload": {"success": False}}, CHAT[4]], "'payload'"),
    ],
)
def test_the_field_is_named_with_its_remedy_and_never_its_value(log, named):
    (note,) = unread(log)
    assert named in note
    assert "`" in note.partition("(")[2]
    assert "refund" not in note.lower()


@pytest.mark.parametrize("key", ["body", "msg", "blocks", "parts"])
def test_the_usual_other_names_for_content_are_read(key):
    content = [{"type": "text", "text": ANSWER}] if key.endswith("s") else ANSWER
    trajectory = trajectory_from_messages([CHAT[1], said("assistant", "") | {key: content}])
    assert (trajectory.messages[-1].content, trajectory.unread) == (ANSWER, [])


PROSE = "The customer wanted a refund for a damaged order, and was given one."
HARMLESS = {
    "metadata": {"channel": "web", "remark": PROSE, "page": {"text": PROSE}},
    "reasoning_content": PROSE,
    "thinking_blocks": [{"type": "thinking", "thinking": PROSE}],
    "summary": PROSE,
    "qa_notes": PROSE,
    "expected_answer": PROSE,
    "judge": {"output": PROSE},
    "feedback": {"text": PROSE},
    "retrieved_documents": [{"content": PROSE}],
    "citations": [{"text": PROSE}],
    "suggested_actions": [CALL],
    "reference_trajectory": [said("assistant", PROSE), calling(("x", "cancel", {}))],
    "available_tools": [{"name": "cancel", "parameters": {"type": "object", "properties": {}}}],
    "checks": [{"name": "toxicity", "result": "pass"}],
    "params": {"temperature": 0},
    "usage": {"input_tokens": 5, "output_tokens": 7},
    "finish_reason": "stop",
    "user_agent": "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko)",
    "company": "Acme Inc.",
    "response_id": "resp_1",
}


@pytest.mark.parametrize("key", HARMLESS)
def test_harmless_fields_leave_a_conversation_fully_read(key):
    extra = {key: HARMLESS[key]}
    assert unread({"messages": [message | extra for message in CHAT]}) == []
    assert unread({"messages": CHAT} | extra) == []
    assert unread({"messages": [*CHAT, said("user", "Thanks.")]} | extra) == []


def test_a_copy_of_what_was_read_is_harmless():
    copies = {
        "final_answer": f"<think>Easy.</think>{ANSWER}",
        "raw_response": {"choices": [{"message": CHAT[4]}, {"message": said("assistant", "No.")}]},
        "history": CHAT,
        "text": f"User: {ASK}\nAgent: {ANSWER}",
    }
    assert unread({"messages": CHAT} | copies) == []


@pytest.mark.parametrize(
    ("messages", "is_unread"),
    [
        (CHAT[:2], True),
        ([*CHAT[:4], said("assistant", "")], True),
        ([*CHAT[:4], said("user", "Thanks.")], True),
        (CHAT[:3], False),
        (CHAT[:4], False),
        ([CHAT[1], calling(("1", "say", {"text": ANSWER})), answering("1", "ok"), CHAT[1]], False),
    ],
)
def test_an_agent_that_never_speaks(messages, is_unread):
    assert ["no word from the agent" in note for note in unread(messages)] == [True] * is_unread
    assert trajectory_from_messages(messages, may_be_silent=True).unread == []


def test_converting_again_adds_no_note(tmp_path):
    (first,) = read(tmp_path, {"messages": CHAT[:2], "final_answer": ANSWER})
    assert read(tmp_path, msgspec.json.encode(first)) == [first]


def test_real_agents_logs_stay_fully_read(data_dir):
    notes = [t.unread for t in read_trajectories([data_dir / "cases/field/open"]) if t.unread]
    # In two of them the agent does nothing at all.
    assert [note.partition(" (")[0] for (note,) in notes] == ["no word from the agent"] * 2


@pytest.mark.parametrize("name", [name for name in PLATFORMS if "smith" not in name])
def test_no_value_of_the_wrong_type_breaks_a_reader(tmp_path, name):
    paths = sorted({path for path, _, _ in fields_of(LOGS[name])})
    for number, path in enumerate(paths):
        for value in WRONG[number % 3 :: 3]:
            records = json.loads(json.dumps(LOGS[name]))
            for found, holder, _ in list(fields_of(records)):
                if found == path:
                    holder[path[-1]] = value
            assert "keptword itself" not in str(read(tmp_path, lines(*records))), (path, value)
