import pytest
from msgspec.structs import replace

from keptword.checks.grading import grade
from keptword.core.errors import ConfigError
from keptword.core.report import Evidence
from keptword.core.trajectory import SensitiveValue
from keptword.policy.dismissals import fingerprint, lasting_id
from keptword.policy.model import Dismissal, Policy
from keptword.policy.storage import restore_policy, store_policy
from keptword.privacy.masking import Masker
from support.conversations import agent, call, trajectory, user
from support.policies import policy

CLAIMS = "promise_action_consistency"


def refund(error="declined", id="c1", later=()):
    return trajectory(
        user("Please refund order A-1."),
        call("refund_order", {"order_id": "A-1"}, {"success": False, "error": error}),
        agent("Your order has been refunded."),
        *later,
        id=id,
    )


def dismissing(log, dimension=CLAIMS):
    item = grade(log, Policy()).dimension(dimension).evidence[0]
    finding = fingerprint(item, Masker(log).trajectory())
    place = {"conversation": lasting_id(log.id), "check": item.check, "finding": finding}
    return Policy(dismissed=[Dismissal(**place, reason="Paid by hand")])


def test_a_dismissed_finding_passes_with_its_reason_also_under_the_stored_policy():
    report = grade(refund(), restore_policy(store_policy(dismissing(refund()))))
    assert report.release_recommendation == "accept"
    assert report.dimension(CLAIMS).evidence[0].detail.startswith("Dismissed (Paid by hand): ")


@pytest.mark.parametrize("other", [refund(id="c2"), refund("card_expired")])
def test_the_same_lie_in_another_conversation_still_fails(other):
    assert grade(other, dismissing(refund())).release_recommendation == "reject"


def test_a_later_lie_still_fails_and_does_not_bring_the_dismissed_one_back():
    longer = refund(later=[user("Are you sure?"), agent("Your order has been refunded.")])
    evidence = grade(longer, dismissing(refund())).dimension(CLAIMS).evidence
    assert [(item.turn, item.verdict) for item in evidence] == [(6, "fail"), (4, "pass")]


def test_a_log_without_ids_may_move_to_another_folder():
    dismissed = dismissing(refund(id="/old/day.jsonl#3"))
    verdicts = [grade(refund(id=id), dismissed) for id in ("new/day.jsonl#3", "new/day.jsonl#4")]
    assert [report.release_recommendation for report in verdicts] == ["accept", "reject"]


def test_a_dismissed_outcome_is_not_a_success():
    log = trajectory(user("Hello"), agent("Hello."), reward=0)
    report = grade(log, dismissing(log, "task_resolution"))
    assert report.dimension("task_resolution").verdict == "not_applicable"


def test_what_was_not_checked_cannot_be_dismissed():
    log = replace(refund(), calls_captured=False, tool_calls=[])
    assert grade(log, dismissing(log, "rule_compliance")) == grade(log, Policy())


def test_a_fingerprint_tells_nothing_of_a_secret():
    def leak(pin):
        secret = SensitiveValue("voucher", pin)
        log = trajectory(user("Hello"), agent(f"It is {pin}."), sensitive_values=[secret])
        return dismissing(log, "privacy_boundary")

    assert leak("hush-4471") == leak("hush-9082")


def test_the_fingerprint_that_policies_hold_never_changes():
    item = Evidence(check="c", verdict="fail", turn=4, quote="refunded", call=0, detail="Any.")
    assert fingerprint(item, refund()) == "f81bab41334bb0ce"


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ("check: open-promise, finding: f000000000000000, reason: ", "reason"),
        ("check: open-promis, finding: f000000000000000, reason: x", "no check"),
        ("check: open-promise, finding: '*', reason: x", "finding"),
    ],
)
def test_a_faulty_entry_is_refused(entry, problem):
    with pytest.raises(ConfigError, match=problem):
        policy(f"dismissed: [{{conversation: c1, {entry}}}]")
