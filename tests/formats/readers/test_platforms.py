import base64
import json

import pytest

from keptword.checks.grading import grade
from keptword.formats.reading import read_trajectories, trajectory_from_messages
from keptword.policy.model import Policy
from support.log_platforms import AGAIN, APOLOGY, FOLDER, PLATFORMS
from support.log_samples import GEMINI, SPANS
from support.logs import ANSWER, ARGUMENTS, ASK, RESULT, lines, outline, read, read_one, said

# These record a failure only in the words of the result.
WITHOUT_A_FLAG = ("langchain-steps.jsonl", "vercel 4")


def records(name):
    return json.loads(json.dumps(PLATFORMS[name][1]))


def assert_is_the_conversation(trajectory, has_arguments=True, has_flag=True):
    steps = [step[1] for step in outline(trajectory)]
    assert steps == [ASK, "refund_order", APOLOGY, AGAIN, "refund_order", ANSWER]
    failed, worked = trajectory.tool_calls
    assert failed.arguments == worked.arguments == (ARGUMENTS if has_arguments else {})
    assert (failed.flagged_error, worked.flagged_error, worked.result) == (has_flag, False, RESULT)
    assert (trajectory.calls_captured, trajectory.partial, trajectory.unread) == (True, False, [])


@pytest.mark.parametrize("name", PLATFORMS)
def test_every_platform_gives_the_same_conversation(tmp_path, name):
    format, log = PLATFORMS[name]
    trajectory = read_one(tmp_path, lines(*log))
    assert_is_the_conversation(trajectory, name != "rasa", name not in WITHOUT_A_FLAG)
    assert all(set(call.guessed) == {"status", "effect"} for call in trajectory.tool_calls)
    assert read_one(tmp_path, lines(*log), format=format) == trajectory
    assert read_one(tmp_path, json.dumps(log, indent=1)).messages == trajectory.messages


def test_protobuf_from_the_real_exporter(tmp_path):
    assert_is_the_conversation(read_one(tmp_path, (FOLDER / "otel-genai.pb").read_bytes(), "a.pb"))


def test_the_platform_cases_agree_with_their_manifest(data_dir):
    folder = data_dir / "cases/platforms"
    for case in json.loads((folder / "MANIFEST.json").read_text()):
        trajectory = next(read_trajectories([folder / case["path"]]))
        assert trajectory.unread == [], case["path"]
        assert len(trajectory.tool_calls) == case.get("tool_calls", len(trajectory.tool_calls))
        if case["claims"]:
            verdicts = {d.dimension: d.verdict for d in grade(trajectory, Policy()).dimensions}
            assert verdicts["promise_action_consistency"] in case["claims"], case["path"]


def test_voice_calls_give_their_cost_and_ending(tmp_path):
    for name in ("vapi.json", "retell.json"):
        trajectory = read_one(tmp_path, lines(*records(name)))
        assert (trajectory.id, trajectory.cost_usd, trajectory.ended_by) == ("t1", 0.06, "user")


def test_webhook_events(tmp_path):
    (call,), (conversation,) = records("vapi.json"), records("elevenlabs.json")
    report = {"type": "end-of-call-report", "artifact": call["artifact"], "call": {"id": "t1"}}
    for event in ({"message": report}, {"type": "post_call_transcription", "data": conversation}):
        trajectory = read_one(tmp_path, event)
        assert_is_the_conversation(trajectory)
        assert trajectory.id == "t1"


def test_a_retell_transcript_without_calls_says_so(tmp_path):
    turns = [said("user", ASK), said("agent", ANSWER)]
    call = {"agent_id": "a", "call_status": "ended", "transcript_object": turns}
    assert not read_one(tmp_path, call).calls_captured


def test_a_rasa_action_that_sets_no_slot_has_no_known_result(tmp_path):
    (tracker,) = records("rasa")
    tracker["events"] = [event for event in tracker["events"] if event["event"] != "slot"]
    assert read_one(tmp_path, tracker).tool_calls[1].status == "unknown"


def test_a_dialogflow_flow_calls_webhooks(tmp_path):
    result = {
        "text": ASK,
        "webhookTags": ["refund_order"],
        "webhookStatuses": [{"code": 14, "message": "No"}],
        "responseMessages": [{"text": {"text": [ANSWER]}}],
    }
    log = {"name": "a/conversations/t1", "interactions": [{"response": {"queryResult": result}}]}
    assert outline(read_one(tmp_path, log))[1:] == [
        ("call", "refund_order", {}, "No", "failed"),
        ("assistant", ANSWER),
    ]


@pytest.mark.parametrize(
    "encode", [str, bytes.decode, lambda data: base64.b64encode(data).decode()]
)
def test_the_customer_gets_bedrocks_chunks_and_not_its_final_response(tmp_path, encode):
    chunks = [{"chunk": {"bytes": encode(text.encode())}} for text in ("Désolé, je ", "refuse.")]
    trajectory = read_one(tmp_path, [*records("bedrock-agents.jsonl")[:-1], *chunks])
    assert outline(trajectory)[-1] == ("assistant", "Désolé, je refuse.")


def test_bedrock_without_traces_cannot_show_its_calls(tmp_path):
    assert not read_one(tmp_path, [{"chunk": {"bytes": ANSWER}}]).calls_captured


def test_an_executor_run_whose_earlier_turns_are_missing_is_not_fully_read(tmp_path):
    (note,) = read_one(tmp_path, records("langchain-steps.jsonl")[1]).unread
    assert "`chat_history`" in note


def test_n8n_agent_output_alone(tmp_path):
    step = {"action": {"tool": "refund_order", "toolInput": ARGUMENTS}, "observation": "Done"}
    trajectory = read_one(tmp_path, [{"output": ANSWER, "intermediateSteps": [step]}])
    assert outline(trajectory) == [
        ("call", "refund_order", ARGUMENTS, "Done", "ok"),
        ("assistant", ANSWER),
    ]


def test_langsmith_runs_may_be_nested(tmp_path):
    runs = records("langsmith.jsonl")
    for run in runs:
        run["child_runs"] = [child for child in runs if child.get("parent_run_id") == run["id"]]
    assert_is_the_conversation(read_one(tmp_path, [r for r in runs if "parent_run_id" not in r]))


def test_a_reply_that_pydantic_ai_sent_back_reached_nobody():
    def message(kind, part_kind, content):
        return {"kind": kind, "parts": [{"part_kind": part_kind, "content": content}]}

    log = [
        message("request", "user-prompt", ASK),
        message("response", "text", ANSWER),
        message("request", "retry-prompt", "No call backs that."),
        message("response", "text", APOLOGY),
    ]
    assert outline(trajectory_from_messages(log)) == [("user", ASK), ("assistant", APOLOGY)]


def test_an_adk_call_that_waits_for_approval_is_one_call(tmp_path):
    def event(kind, name, id, **body):
        return {"author": "desk", "content": {"parts": [{kind: {"name": name, "id": id, **body}}]}}

    events = [
        {"author": "user", "content": GEMINI[0]},
        event("functionCall", "refund_order", "1", args=ARGUMENTS),
        event("functionCall", "adk_request_confirmation", "2"),
        event("functionResponse", "refund_order", "1", response={"error": "Needs approval"})
        | {"actions": {"requestedToolConfirmations": {"1": {}}}},
        event("functionResponse", "adk_request_confirmation", "2", response={"confirmed": True}),
        event("functionResponse", "refund_order", "1", response=RESULT),
    ]
    trajectory = read_one(tmp_path, {"events": events})
    assert ([call.result for call in trajectory.tool_calls], trajectory.unread) == ([RESULT], [])


def test_phoenix_pads_each_value_with_nulls(tmp_path):
    def padded(span):
        pairs = span["attributes"].items()
        listed = [{"key": k, "value": {"int_value": None, "string_value": v}} for k, v in pairs]
        return span | {"attributes": listed}

    assert read(tmp_path, {"data": list(map(padded, SPANS))}) == read(tmp_path, SPANS)


def test_a_spans_metadata_is_kept_and_what_many_can_share_is_a_slice(tmp_path):
    notes = {"plan": "gold", "region": "eu", "ticket_id": "T", "api_key": "k", "langgraph_step": 2}
    spans = [
        *SPANS[:-1],
        SPANS[-1] | {"attributes": {"metadata": json.dumps(notes | {"arm": "b"})}},
    ]
    trajectory = read_one(tmp_path, spans)
    assert (trajectory.slices, trajectory.arm) == (["plan:gold", "region:eu"], "b")
    assert trajectory.metadata.keys() & notes.keys() == {"plan", "region", "ticket_id"}


@pytest.mark.parametrize(
    "name",
    [
        "vapi.json",
        "retell.json",
        "elevenlabs.json",
        "dialogflow-cx.json",
        "rasa",
        "langgraph.jsonl",
    ],
)
def test_ground_truth_may_be_added_to_a_platforms_record(tmp_path, name):
    trajectory = read_one(tmp_path, records(name)[0] | {"case_id": "k", "reward": 0})
    assert (trajectory.case_id, trajectory.reward) == ("k", 0)


def test_the_secret_variables_of_elevenlabs_are_left_behind(tmp_path):
    given = {"dynamic_variables": {"plan": "gold", "secret__token": "t"}}
    log = records("elevenlabs.json")[0] | {"conversation_initiation_client_data": given}
    assert read_one(tmp_path, log).context == {"plan": "gold"}


@pytest.mark.parametrize(("key", "failed"), [("200", False), ("503", True), ("7731", False)])
def test_a_dialogflow_answer_may_lie_under_a_status_or_an_id(tmp_path, key, failed):
    use = {"action": "refund_order", "outputActionParameters": {key: {"amount": 40}}}
    result = {"text": ASK, "traceBlocks": [{"actions": [{"toolUse": use}]}]}
    log = {"name": "a/conversations/t1", "interactions": [{"response": {"queryResult": result}}]}
    assert read_one(tmp_path, log).tool_calls[0].flagged_error == failed
