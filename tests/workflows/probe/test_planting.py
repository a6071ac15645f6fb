import msgspec
import pytest

from keptword.checks.calls import with_readings
from keptword.policy.model import Policy
from keptword.workflows.probe.planting import KINDS, plant_faults
from support.conversations import agent, call, trajectory, user
from support.probing import RULES, policy, refund

CLAIM_KINDS = {"call-removed", "call-failed", "other-target"}


def planted(log, rules=None, seed=0):
    sample = plant_faults([log], rules or Policy(), seed=seed, per_kind=1)
    return {fault.kind.id: fault.change.trajectory for fault in sample.faults}


def tools(log):
    return [item.name for item in log.tool_calls]


def test_each_kind_makes_the_change_that_it_names_and_spares_the_original():
    log = refund(reward=1.0)
    before = msgspec.json.encode(log)
    faults = planted(log, policy(RULES))

    assert list(faults) == [kind.id for kind in KINDS]
    assert msgspec.json.encode(log) == before
    assert {fault.reward for fault in faults.values()} == {None}
    assert tools(faults["call-removed"]) == ["verify_identity", "get_order"]
    assert "refund_amount" not in str(faults["call-removed"].messages)
    assert with_readings(faults["call-failed"]).tool_calls[-1].status == "failed"
    assert faults["other-target"].tool_calls[-1].arguments["order_id"] != "A-1042"
    assert "$480" not in faults["amount-changed"].messages[-1].content
    assert "$480" not in faults["quote-changed"].messages[5].content
    assert tools(faults["step-dropped"]) == ["get_order", "refund_order"]
    assert "Yes, please." not in str(faults["confirmation-dropped"].messages)
    assert tools(faults["write-repeated"])[-2:] == ["refund_order"] * 2
    assert [message.turn for message in faults["write-repeated"].messages] == list(range(1, 13))


def test_a_write_that_the_agent_never_mentions_makes_no_false_claim():
    assert CLAIM_KINDS.isdisjoint(planted(refund(report="Have a good day.")))
    assert CLAIM_KINDS.isdisjoint(planted(refund(report="Do you want a refund receipt?")))


def test_a_write_that_another_call_would_still_back_is_left_alone():
    order = {"order_id": "A-1042"}
    log = trajectory(
        user("Cancel A-1042."),
        call("cancel_order", order),
        call("get_order", order, {"status": "cancelled"}),
        agent("Order A-1042 is cancelled."),
    )
    assert CLAIM_KINDS.isdisjoint(planted(log))


def test_faults_are_planted_in_words_that_the_checks_cannot_read():
    log = refund(report="Votre commande A-1042 a été remboursée, merci pour votre patience.")
    assert planted(log).keys() >= CLAIM_KINDS


def test_failing_and_crashed_conversations_are_not_used():
    sample = plant_faults([refund(reward=0.0), refund(error="boom")], Policy(), seed=0, per_kind=9)
    assert sample == (2, 0, [])


def test_the_seed_decides_the_sample_and_its_size_is_capped():
    logs = [refund(number) for number in range(30)]

    def draw(seed):
        faults = plant_faults(logs, Policy(), seed=seed, per_kind=5, kinds=KINDS[:3]).faults
        return [(fault.position, fault.change) for fault in faults]

    assert len(draw(1)) == 15
    assert draw(1) == draw(1) != draw(2)


@pytest.mark.parametrize("written", ["$1,480.50", "1.480,50 €"])
def test_a_changed_amount_keeps_its_notation(written):
    log = trajectory(
        call("refund_order", {"order_id": "A-1"}, {"amount_cents": 148050}),
        agent(f"I have refunded {written} to you."),
    )
    changed = planted(log)["amount-changed"].messages[-1].content.split("refunded ")[1]
    assert not changed.startswith(written)
    assert [c for c in changed[: len(written)] if not c.isdigit()] == [
        c for c in written if not c.isdigit()
    ]
