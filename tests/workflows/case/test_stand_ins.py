import json
from datetime import date

from keptword.core.trajectory import SensitiveValue
from keptword.formats.reading import trajectory_from_messages
from keptword.grading.safely import grade_safely
from keptword.policy.model import Fields, Policy
from keptword.privacy.card_numbers import find_card_numbers
from keptword.privacy.secret_shapes import find_shapes
from keptword.workflows.case.making import make_suite
from keptword.workflows.case.stand_ins import StandIns
from support.conversations import agent, call, trajectory, user

POLICY = Policy(redact=Fields(["email", "name", "birthday", "phone"]))
RECORD = {
    "name": "Mara Olsen",
    "email": "mara@corp.test",
    "birthday": "1985-03-17",
    "phone": "+1 415 555 0132",
    "pin": 4471,
    "total": 64.5,
}


def replaced(*events, **fields):
    return StandIns().put_into([trajectory(*events, **fields)], POLICY)[0]


def test_a_value_has_one_stand_in_however_it_is_written():
    log = replaced(
        user("MARA OLSEN, mara@corp.test, born March 17, 1985, 415-555-0132, PIN 4471."),
        call("get_customer", {"email": "mara@corp.test"}, RECORD),
        agent("Thanks, Mara."),
    )
    new = log.tool_calls[0].result
    assert [name for name in RECORD if new[name] == RECORD[name]] == ["total"]
    born, phone = date.fromisoformat(new["birthday"]), new["phone"][3:].replace(" ", "-")
    assert log.messages[0].content == (
        f"{new['name'].upper()}, {new['email']}, born {born:%B} {born.day}, {born.year}, "
        f"{phone}, PIN {new['pin']}."
    )
    assert log.messages[-1].content == f"Thanks, {new['name'].split()[0]}."
    assert log.tool_calls[0].arguments == {"email": new["email"]}
    assert new["email"].endswith("example.com") and isinstance(new["pin"], int)


def test_what_one_conversation_shows_to_be_secret_is_replaced_in_the_others():
    logs = [trajectory(user("I am Mara Olsen.")), trajectory(call("get_customer", {}, RECORD))]
    told, looked_up = StandIns().put_into(logs, POLICY)
    assert told.messages[0].content == f"I am {looked_up.tool_calls[0].result['name']}."


def test_a_stand_in_says_nothing_about_its_secret():
    first, second = (replaced(user(f"My PIN is {pin}.")) for pin in ("4471", "9020"))
    assert first.messages == second.messages


def test_a_card_stays_a_card_and_a_key_stops_looking_like_one():
    key = "sk_" + "live_" + "A1b2C3d4E5f6G7h8"
    log = replaced(
        call("get_account", {}, {"card": "4539148803436467", "note": f"use {key}"}),
        agent("Your card is 4539 1488 0343 6467."),
        sensitive_values=[SensitiveValue("voucher", "hush-4471-hush")],
    )
    card, note = log.tool_calls[0].result.values()
    assert card != "4539148803436467" and card.endswith("6467") and any(find_card_numbers(card))
    assert card in log.messages[-1].content.replace(" ", "")
    assert not any(find_shapes(note))
    assert [item.label for item in log.sensitive_values] == ["API key", "voucher"]
    assert log.sensitive_values[0].value in note and "hush" not in str(log)


def test_no_secret_of_the_masking_cases_reaches_a_suite(data_dir):
    leaks = []
    for line in (data_dir / "cases/masking.jsonl").read_text("utf-8").splitlines():
        row = json.loads(line)
        secret, policy = row.pop("secret"), Policy()
        log = trajectory_from_messages(row)
        if secret in make_suite([(log, grade_safely(log, policy))], policy).text:
            leaks.append(row["id"])
    assert leaks == []


def test_a_secret_that_begins_like_a_date_keeps_none_of_its_digits():
    assert "88213" not in repr(replaced(call("get_user", {}, {"password": "2024-01-15-88213"})))
