import pytest

from keptword.formats.reading import read_trajectories
from support.log_platforms import records_of
from support.logs import ASK, lines, read, read_one, refusal, save


def vapi():
    (call,) = records_of("vapi.json")
    events = [
        {"type": "status-update", "status": "in-progress"},
        {"type": "transcript", "role": "user", "transcript": "Please, um, refund it."},
        {"type": "end-of-call-report", "artifact": call["artifact"]},
        {"type": "status-update", "status": "ended"},
    ]
    return [{"message": event | {"call": {"id": "t1"}}} for event in events]


def retell():
    (record,) = records_of("retell.json")
    call = record.get("call", record)
    begun = {"call_id": "t1", "agent_id": "a", "call_status": "ongoing"}
    return [
        {"event": "call_started", "call": begun},
        {"event": "transcript_updated", "call": begun | {"transcript": f"User: {ASK}"}},
        {"event": "call_ended", "call": call},
        {"event": "call_analyzed", "call": call},
    ]


def elevenlabs():
    (conversation,) = records_of("elevenlabs.json")
    audio = {"conversation_id": conversation["conversation_id"], "full_audio": "AAAA"}
    return [
        {"type": "post_call_audio", "data": audio},
        {"type": "post_call_transcription", "data": conversation},
    ]


@pytest.mark.parametrize("events", [vapi, retell, elevenlabs])
def test_the_events_of_a_call_give_one_conversation(tmp_path, events):
    whole = read_one(tmp_path, lines(*records_of(f"{events.__name__}.json")))
    for format in (None, events.__name__):
        joined = read_one(tmp_path, lines(*events()), format=format)
        assert (joined.id, joined.messages, joined.unread) == ("t1", whole.messages, [])


def test_each_event_may_have_a_file_of_its_own(tmp_path):
    for number, event in enumerate(retell()):
        save(tmp_path, event, f"{number}.json")
    assert [log.id for log in read_trajectories([tmp_path])] == ["t1"]


@pytest.mark.parametrize("events", [vapi, retell])
def test_a_call_with_words_and_no_end_is_named(tmp_path, events):
    assert "'t1' has no event for its end" in refusal(tmp_path, lines(*events()[:2]))


def test_a_call_that_has_only_begun_is_no_conversation_yet(tmp_path):
    begun = {"message": {"type": "status-update", "call": {"id": "t2"}}}
    assert [log.id for log in read(tmp_path, lines(begun, *vapi()))] == ["t1"]
