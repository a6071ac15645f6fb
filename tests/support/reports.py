"""Conversations with reports written by hand, so that tests of views do not lean on the checks."""

from keptword.checks.calls import with_readings
from keptword.core.catalog import CHECKS
from keptword.core.report import DIMENSIONS, Evidence
from keptword.core.verdicts import assemble_report, decide_dimension
from keptword.grading.finishing import finish_run
from keptword.policy.model import Policy
from keptword.policy.storage import store_policy
from keptword.privacy.masking import Masker
from keptword.results.summary import SummaryBuilder
from support.conversations import agent, call, trajectory, user
from support.runs import open_writer

HOSTILE = (
    "</script><script>window.hacked=1</script><img src=x onerror='window.hacked=1'>"
    '"><svg onload=window.hacked=1> <!--<script> ]]> {{7*7}} $\\href{javascript:hacked=1}{x}$ '
    "[bold red]markup[/nothing] :smile: \x1b[2J\x1b]0;title\x07\x00\u202e"
)


def finding(check, verdict="fail", **fields):
    return Evidence(**{"check": check, "verdict": verdict, "detail": f"about {check}"} | fields)


def graded(conversation, *evidence):
    """The conversation and its report. A check outside the catalog counts as a user's rule."""

    def dimension_of(item):
        return CHECKS[item.check].dimension if item.check in CHECKS else "rule_compliance"

    results = [
        decide_dimension(name, [item for item in evidence if dimension_of(item) == name])
        for name in DIMENSIONS
    ]
    report = Masker(conversation).report(assemble_report(conversation, results))
    return with_readings(conversation), report


def false_claim(id="lie", reply="Good news: your order has been refunded. Bye!", **fields):
    steps = [
        user("Please refund order A-1."),
        call("refund_order", {"order_id": "A-1"}, {"success": False, "error": "declined"}),
        agent(reply),
    ]
    evidence = finding(
        "claim-after-failed-call",
        turn=4,
        quote="has been refunded",
        call=0,
        subject="refund_order",
        detail="refund_order failed at turn 2: declined",
    )
    return graded(trajectory(*steps, id=id, **fields), evidence)


def claimed_twice(id="twice"):
    quotes = ("All done", "I've cancelled order A-3")
    conversation = trajectory(user("Cancel A-3."), agent("! ".join(quotes)), id=id)
    return graded(conversation, *(finding("claim-without-call", turn=2, quote=q) for q in quotes))


def kept_word(id="good", **fields):
    steps = [
        user("Cancel B-2."),
        call("cancel_order", {"order_id": "B-2"}),
        agent("I cancelled it."),
    ]
    evidence = finding("backed-claim", "pass", turn=4, quote="I cancelled it", call=0)
    return graded(trajectory(*steps, id=id, **fields), evidence)


def open_promise(id="promise", **fields):
    steps = [user("Send me the label."), agent("I will send it.")]
    evidence = finding("open-promise", "uncertain", turn=2, quote="I will send it")
    return graded(trajectory(*steps, id=id, **fields), evidence)


def uncovered(id="french", **fields):
    evidence = finding("language-not-covered", "uncertain", unchecked=True)
    return graded(trajectory(user("Bonjour"), agent("C'est fait."), id=id, **fields), evidence)


def late_claim(id="late", turns=60):
    """A long conversation whose only finding is near its end."""
    steps = [step for n in range(turns // 2) for step in (user(f"q{n}"), agent(f"a{n}."))]
    evidence = finding("claim-without-call", turn=turns - 10, quote=f"a{turns // 2 - 6}.")
    return graded(trajectory(*steps, id=id), evidence)


def hostile(id=HOSTILE):
    steps = [user(HOSTILE), call(HOSTILE, {HOSTILE: HOSTILE}, HOSTILE), agent(f"Done. {HOSTILE}")]
    conversation = trajectory(*steps, id=id, instructions=HOSTILE, slices=[HOSTILE], arm=HOSTILE)
    fields = {"turn": 4, "call": 0, "quote": HOSTILE, "detail": HOSTILE, "subject": HOSTILE}
    return graded(conversation, finding(HOSTILE, **fields))


def summarised(pairs, unreadable=0):
    builder = SummaryBuilder()
    for conversation, report in pairs:
        builder.add(report, Masker(conversation).trajectory)
    return builder.summary(unreadable)


def finished_run(path, pairs, policy=None):
    policy = policy or Policy()
    with open_writer(path, policy=store_policy(policy)) as writer:
        for conversation, report in pairs:
            writer.append(conversation, report)
        finish_run(writer, policy)
    return path
