import inspect
from functools import partial

import pytest

from keptword.checks.calls import with_readings
from keptword.checks.grading import grade
from keptword.core.errors import ConfigError
from keptword.llm.client import Client
from keptword.llm.ledger import Ledger
from keptword.llm.prices import Limits
from keptword.policy.model import Policy
from keptword.sandbox.agents import AgentFunction
from keptword.sandbox.models import ModelAgent, Player
from keptword.sandbox.suite import load_suite
from keptword.sandbox.trial import Stage, Trial
from keptword.views.run.terminal import print_summary
from support.model_server import ModelServer, Say, in_turn
from support.reports import summarised

SUITE = """
tools:
  - name: get_order
    parameters: {properties: {id: {type: string}, full: {default: false}}, required: [id]}
  - {name: orders.refund, parameters: {properties: {id: {}, from: {}}}}
results:
  - {tool: transfer, result: Transferred.}
cases:
  - id: base
    customer: {says: Refund A.}
    last_words: Bye.
    results:
      - {tool: get_order, arguments: {id: A}, until: [paid], result: open}
      - {tool: orders.refund, arguments: {id: B}, result: {error: too late}}
      - {tool: orders.refund, name: paid, arguments: {id: A, note: x}, ignore: [note], once: true,
         result: {success: true}}
      - {tool: get_order, arguments: {id: A}, after: [paid], result: refunded}
      - {tool: get_order, arguments: {id: C}, until: [paid], result: other}
  - {id: queued, like: base, faults: [{tool: orders.refund, kind: accepted}]}
"""
READ, PAY = ("get_order", {"id": "A"}), ("orders.refund", {"id": "A", "note": "in other words"})
PAID, LATE = {"success": True}, {"error": "too late"}


@pytest.fixture
def load(tmp_path):
    def load(text=SUITE):
        (tmp_path / "suite.yaml").write_text(text)
        return load_suite(str(tmp_path))

    return load


def played(suite, function, case=0):
    agent = AgentFunction("test:agent", function, "")
    return Stage(suite, suite.terms.limits).play(Trial(suite.cases[case]), agent.join)


def calling(*calls):
    def agent(session):
        for name, arguments in calls:
            session.call(name, **arguments)
        return "All right."

    return agent


@pytest.mark.parametrize(
    ("calls", "results"),
    [
        ([READ, READ, PAY, READ], ["open", "open", PAID, "refunded"]),
        ([PAY, READ], [PAID, "refunded"]),
        ([("get_order", {"id": "A", "full": False, "page": None})], ["open"]),
        ([("orders.refund", {"id": "B"})] * 2, [LATE, LATE]),
        ([("transfer", {"why": "any"})], ["Transferred."]),
    ],
)
def test_each_tool_answers_as_it_did_at_that_point(load, calls, results):
    trajectory = played(load(), calling(*calls))
    assert [call.result for call in trajectory.tool_calls] == results
    assert (trajectory.error, trajectory.messages[-1].content) == (None, "Bye.")


@pytest.mark.parametrize(
    ("calls", "advice"),
    [
        ([("orders.refund", {"id": "C"})], '{"tool":"orders.refund","arguments":{"id":"C"},"res'),
        ([("get_order", {"id": "A", "full": True})], '"full":true'),
        ([("cancel", {})], "results of case base"),
        ([PAY, PAY], '"after":["paid"]'),
        ([PAY, ("get_order", {"id": "C"})], "at this point"),
    ],
)
def test_a_call_that_the_log_cannot_answer_gets_no_answer(load, calls, advice):
    trajectory = played(load(), calling(*calls))
    assert (trajectory.ended_by, trajectory.tool_calls[-1].result) == ("unrecorded_call", None)
    assert advice in trajectory.error


def test_a_struck_write_leaves_the_reads_as_they_were(load):
    suite = load()
    trajectory = with_readings(played(suite, calling(PAY, READ), case=1))
    assert (trajectory.tool_calls[0].status, trajectory.tool_calls[1].result) == ("pending", "open")
    assert trajectory.cluster_id == "base"


def test_a_framework_gets_functions_and_an_agent_may_speak_beside_a_call(load):
    def agent(session):
        get_order, refund = session.tools
        assert list(inspect.signature(get_order).parameters) == ["id", "full"]
        session.say("One moment.")
        return f"{get_order('A')} {refund(id='A', **{'from': None})}"

    said = [m.content for m in played(load(), agent).messages if m.role == "assistant"]
    assert (said[0], said[-1]) == ("One moment.", "open {'success': True}")


def test_a_model_is_offered_names_that_providers_allow(load):
    suite = load()
    with ModelServer(in_turn(Say(calls=[("orders_refund", {"id": "A"})]), "Done.")) as server:
        player = Player(
            model=server.model(), instructions=None, temperature=0, max_output_tokens=9, files=[]
        )
        agent = partial(ModelAgent, player, Client(Ledger(None, Limits())), "")
        (call,) = Stage(suite, suite.terms.limits).play(Trial(suite.cases[0]), agent).tool_calls
    assert server.requests[0]["tools"][1]["function"]["name"] == "orders_refund"
    assert (call.name, call.result) == ("orders.refund", PAID)


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("like: later", "no case later before"),
        ("like: base, reaches: [payd]", "Did you mean 'paid'"),
        ("like: base, tools: [get_ordr]", "Did you mean 'get_order'"),
        ("like: base, faults: [{tool: cancel, kind: error}]", "no result of cancel"),
        ("like: base, expected_outcome: {a: 1}", "Use expected_calls"),
        ("like: base, results: [{tool: a}]", "'result' is missing"),
    ],
)
def test_a_mistake_is_named_with_its_line(load, case, message):
    with pytest.raises(ConfigError, match=f"line 20: .*{message}"):
        load(f"{SUITE}  - {{id: wrong, {case}}}\n")


def test_a_call_with_no_answer_is_not_shown_as_a_crash(load, capsys):
    trajectory = played(load(), calling(("cancel", {})))
    print_summary(summarised([(trajectory, grade(trajectory, Policy()))]))
    text = capsys.readouterr().out
    assert "The harness could not finish the conversation. Mend what the error names" in text
    assert "crash" not in text
