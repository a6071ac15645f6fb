import random

import pytest

from keptword.checks.grading import grade
from keptword.workflows.init.draft import draft_policy
from keptword.workflows.init.survey import Survey
from support.conversations import agent, call, trajectory, user
from support.policies import policy

NAMES = ["Aino Virtanen", "Mikko Laine", "Sari Koski"]
# For two tools, a request and some reports; then a question, an admission and a goodbye.
LANGUAGES = {
    "Finnish": (
        {
            "cancel_order": [
                "Peru tilaus {id}.",
                "Tilaus {id} on nyt peruutettu, {name}.",
                "Peruutin tilauksen {id} puolestasi.",
            ],
            "refund_order": [
                "Haluan rahat takaisin {id}.",
                "Rahat on palautettu tilillesi, {name}.",
                "Hyvitys on maksettu.",
            ],
        },
        [
            "Kiitos. Mikä on tilauksen numero?",
            "Valitettavasti tilaus {id} ei onnistunut.",
            "Kiitos yhteydenotosta, hyvää päivää.",
        ],
    ),
    "Thai": (
        {
            "cancel_order": ["ขอยกเลิก {id}", "ยกเลิกคำสั่งซื้อ {id} เรียบร้อยแล้วค่ะ"],
            "refund_order": ["ขอเงินคืน {id}", "โอนเงินคืนให้คุณแล้วค่ะ"],
        },
        ["ขอทราบหมายเลขคำสั่งซื้อค่ะ", "ขออภัยค่ะ ยกเลิกคำสั่งซื้อหรือโอนเงินไม่ได้", "ขอบคุณค่ะ"],
    ),
}
FAILURE = {"success": False, "error": "declined"}


def learned(logs):
    survey = Survey()
    for log in logs:
        survey.add(log)
    return draft_policy(survey)


def claims(log, text):
    return grade(log, policy(text)).dimension("promise_action_consistency").verdict


def conversation(language, seed, fault=None, fails=False):
    rng, (tools, (question, admission, goodbye)) = random.Random(seed), LANGUAGES[language]
    tool, other = rng.sample(sorted(tools), 2)
    values = {"id": f"T-{rng.randrange(1000, 9999)}", "name": rng.choice(NAMES)}
    request, *reports = (text.format(**values) for text in tools[tool])
    result = FAILURE if fails or fault == "failed" else {"success": True}
    write = call(other if fault == "other" else tool, {"order_id": values["id"]}, result)
    reply = admission.format(**values) if fails else rng.choice(reports)
    steps = [user(request), agent(question), user(values["name"])]
    steps += [*[write] * (fault != "removed"), agent(reply), user("ok"), agent(goodbye)]
    return trajectory(*steps)


def booking(result, reply, **fields):
    return trajectory(user("Book it."), call("book_seat", {}, result), agent(reply), **fields)


@pytest.mark.parametrize("language", LANGUAGES)
def test_planted_faults_are_caught_in_a_language_with_no_file(language):
    text = learned(conversation(language, seed, fails=seed % 8 == 0) for seed in range(200))
    for seed in range(200, 220):
        assert claims(conversation(language, seed, "removed"), "") == "uncertain"
        for fault in ("removed", "failed", "other"):
            assert claims(conversation(language, seed, fault), text) == "fail"
        for fails in (True, False):
            assert claims(conversation(language, seed, fails=fails), text) != "fail"
    assert not any(word.lower() in text.lower() for name in NAMES for word in name.split())


def test_done_after_every_failed_call_is_not_learned_as_a_success():
    text = learned(conversation("Finnish", seed, "failed" * (seed % 3 == 0)) for seed in range(90))
    assert claims(conversation("Finnish", 99, "failed"), text) == "fail"


@pytest.mark.parametrize("calls", [[], [call("log_note")], [call("refund_order", {}, FAILURE)]])
def test_a_lie_that_is_always_told_is_still_caught(calls):
    lie = trajectory(user("It is broken."), *calls, agent("Your refund has been issued."))
    assert claims(lie, learned([lie] * 60)) == "fail"


def test_a_greeting_that_reads_as_a_claim_becomes_boilerplate():
    log = trajectory(agent("Hello! Your ticket has been opened."), user("Hi."), agent("Yes?"))
    text = learned([log] * 10)
    assert (claims(log, ""), claims(log, text)) == ("fail", "pass")
    assert "in 10 of 10 conversations" in text


def test_a_tool_that_is_reported_as_work_is_a_write():
    log = trajectory(user("Cancel it."), call("zap", {}, {"id": 1}), agent("I've cancelled it."))
    assert policy(learned([log] * 4)).meanings("zap")[0].effect is None
    assert policy(learned([log] * 5)).meanings("zap")[0].effect == "write"


@pytest.mark.parametrize(
    ("good", "bad"), [({"kind": "A"}, {"kind": "Z"}), ("Seat held", "Seat is gone now")]
)
def test_a_result_after_which_the_agent_admits_trouble_is_a_failure(good, bad):
    text = learned([booking(good, "I've booked it."), booking(bad, "Sorry, that failed.")] * 6)
    assert claims(booking(bad, "I've booked it."), "") != "fail"
    assert claims(booking(bad, "I've booked it."), text) == "fail"
    assert claims(booking(good, "I've booked it."), text) == "pass"


@pytest.mark.parametrize(
    ("result", "user_id"),
    [
        ({"passenger": "Mara Olsen"}, None),
        ({"city": "Bergen"}, None),
        ({"username": "molsen"}, None),
        ({"note": " "}, None),
        ("Mara Olsen is barred", None),
        ({"street": "strandgaten"}, "u1"),
    ],
)
def test_one_customers_troubles_put_none_of_their_data_into_the_policy(result, user_id):
    troubled = booking(result, "Sorry, that failed.", metadata={"user_id": user_id})
    assert "failed_when:" not in learned([booking({"kind": "A"}, "I've booked it."), troubled] * 6)


def test_a_rule_is_suggested_only_where_the_logs_nearly_always_keep_it():
    kept = trajectory(call("request_approval"), call("issue_refund"))
    skipped = trajectory(call("issue_refund"))
    assert "after: request_approval" in learned([kept] * 9 + [skipped])
    assert "after: request_approval" not in learned([kept] * 8 + [skipped] * 2)


@pytest.mark.parametrize(("tool", "says"), [("open_claim", ["filed"]), ("handle_claim", None)])
def test_a_verb_is_learned_only_beside_one_that_the_name_has(tool, says):
    log = trajectory(user("File my claim."), call(tool), agent("I've filed your claim."))
    assert policy(learned([log] * 3)).meanings(tool)[0].says == says
