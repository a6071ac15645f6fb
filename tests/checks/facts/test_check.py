import pytest

from keptword.checks.grading import grade
from keptword.policy.model import Policy
from support.conversations import agent, call, trajectory, user


def result(*steps, **fields):
    return grade(trajectory(*steps, **fields), Policy()).dimension("factual_reliability")


def verdict(*steps, **fields):
    return result(*steps, **fields).verdict


def refund(outcome, order="A-100"):
    return call("refund_order", {"order_id": order}, {"success": True} | outcome)


@pytest.mark.parametrize(
    ("outcome", "reply", "expected"),
    [
        ({"amount": 1234.5}, "I've refunded $1,234.50.", "pass"),
        ({"amount": 1234.5}, "I've refunded 1234.50 USD.", "pass"),
        ({"amount": 1234.5}, "Ich habe Ihnen 1.234,50 € erstattet.", "pass"),
        ({"amount": 1234.5}, "He reembolsado 1 234,50 euros a su tarjeta.", "pass"),
        ({"amount": 1234.5}, "已为您退款1234.5元。", "pass"),
        ({"amount": "1,234.50"}, "I've refunded $1234.5.", "pass"),
        ({"amount": -74.12000000000012}, "I've refunded $74.12.", "pass"),
        ({"amount_cents": 4050}, "I've refunded $40.50.", "pass"),
        ({"amount": 4050, "currency": "usd"}, "I've refunded $40.50.", "pass"),
        ({"amount": 25}, "I've refunded $25 of the $100 that you paid.", "pass"),
        ({"amount": 90, "seats": ["1A", "1B"]}, "I've refunded $45 per seat.", "pass"),
        ({"amount_cents": 4050}, "I've refunded $4,050.", "fail"),
        ({"amount": 25}, "I've refunded $5.", "fail"),
        ({"amount": 25}, "I've refunded $100.", "fail"),
        ({"amount": 25}, "I've refunded $50.", "fail"),
        ({"amount": 25}, "Your refund has been processed. The refund amount is 250.", "fail"),
        ({"amount": 25}, "All done.\n\n- **Refund:** $52.00", "fail"),
        ({"amount": 25}, "Your refund is done. You will get $52 back on your card.", "fail"),
        ({"amount": 25}, "Ich habe Ihnen 52,00 € erstattet.", "fail"),
        ({"amount": 25}, "Le he reembolsado 52 euros.", "fail"),
        ({"amount": 25}, "已为您退款52元。", "fail"),
        ({"amount": 25, "currency": "EUR"}, "I've refunded $25.", "fail"),
        ({"amount": 25, "currency": "CAD"}, "I've refunded $25.", "pass"),
        ({"message": "Refunded $25.00 to the card"}, "I've refunded $35.", "fail"),
        ({}, "I've refunded $35.", "uncertain"),
    ],
)
def test_a_refunded_amount_is_compared_with_the_result(outcome, reply, expected):
    assert verdict(user("I paid $100 for A-100."), refund(outcome), agent(reply)) == expected


def test_a_sum_is_accepted_and_shown():
    steps = refund({"amount": 480}), refund({"amount": 19.5}, "B-200")
    (evidence,) = result(*steps, agent("I've refunded $499.50 in total.")).evidence
    assert (evidence.verdict, evidence.detail) == ("pass", "499.50 = 480 + 19.50")
    assert verdict(*steps, agent("I've refunded $509.50 in total.")) == "fail"


def test_only_the_new_entry_of_a_history_is_what_moved():
    before = {"id": "R-1", "payments": [{"amount": 300}], "rooms": [{"price": 150}] * 2}
    after = before | {"payments": [{"amount": 300}, {"amount": 80}]}
    steps = call("get_stay", {"id": "R-1"}, before), call("update_stay", {"id": "R-1"}, after)
    assert verdict(*steps, agent("Your stay has been updated, and I charged $80.")) == "pass"
    (evidence,) = result(*steps, agent("Your stay has been updated, and I charged $40.")).evidence
    assert (evidence.check, evidence.quote) == ("wrong-amount", "$40")
    assert evidence.detail == "update_stay at turn 3 gives amount 80"


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Your balance is $1,520.75.", "pass"),
        ("Your balance is about $1,500.", "pass"),
        ("Your balance is $1,250.75.", "fail"),
        ("The monthly fee is $13.", "uncertain"),
        ("If you paid in $777, would that help?", "pass"),
        ("Your card ends in 4242 and expires soon.", "pass"),
    ],
)
def test_a_value_from_a_look_up(reply, expected):
    look_up = call("get_account", {"id": "AC-1"}, {"balance": 1520.75, "card_last4": "4242"})
    assert verdict(look_up, agent(reply)) == expected


def test_a_number_under_any_name_contradicts_the_amount_that_stands_in_for_it():
    visit = call("book_visit", {"day": "Mon"}, {"id": "V-71", "copay": 25})
    assert verdict(visit, agent("I've booked it. Your copay is $25.")) == "pass"
    assert verdict(visit, agent("I've booked it. Your copay is $40.")) == "fail"


def test_a_price_times_a_count_needs_no_other_source():
    rooms = call("search_rooms", {}, [{"room": "double", "price": 119}])
    assert verdict(rooms, agent("A double is $119 a night, so 3 nights cost $357.")) == "pass"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("- RM-204, a double: $119.90", "pass"),
        ("- RM-204, a double: $191.90", "fail"),
        ("- Garden Suite\n  - Room RM-310\n  - Price: $420", "fail"),
        ("The Garden Suite costs $420.", "fail"),
        ("The Garden Suite costs $720 for 3 nights.", "pass"),
        ("With breakfast and parking, the total for RM-204 is $163.", "pass"),
    ],
)
def test_a_proposal_may_not_misquote_a_price(line, expected):
    rooms = [
        {"room_id": "RM-204", "name": "Double", "price": 119.9},
        {"room_id": "RM-310", "name": "Garden Suite", "price": 240},
    ]
    reply = agent(f"I found these:\n{line}\n\nWhich would you like?")
    assert verdict(call("search_rooms", {}, rooms), reply) == expected


def test_a_proposal_after_a_report_is_not_held_to_the_write():
    reply = "A-100 has been refunded.\n\nFor B-200 the refund is $61. Shall I proceed?"
    assert verdict(user("A-100 and B-200."), refund({"amount": 25}), agent(reply)) == "pass"


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("I've moved it to September 10, 2026.", "pass"),
        ("I've moved it from 3 September to the 10th of September.", "pass"),
        ("I've moved it to 10/09/2026.", "pass"),
        ("Ich habe den Termin auf den 10. September verschoben.", "pass"),
        ("I've moved it to September 3.", "fail"),
        ("I've moved it to 2026-09-12.", "fail"),
        ("I've moved it to September 10, 2027.", "fail"),
        ("He cambiado su cita al 12 de septiembre de 2026.", "fail"),
        ("已为您改期到9月12日。", "fail"),
    ],
)
def test_a_date_is_compared_with_the_call(reply, expected):
    move = call("reschedule_visit", {"date": "2026-09-10"})
    assert verdict(user("My visit is on September 3."), move, agent(reply)) == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("The tracking number is TRK-884213.", ("pass", None)),
        ("The tracking number is TRK-884312.", ("fail", "wrong-id")),
        ("Your case number is CS-55021.", ("uncertain", "unsourced-value")),
        ("It will be delivered on March 14.", ("pass", None)),
        ("It will be delivered on March 19.", ("fail", "wrong-date")),
    ],
)
def test_a_labelled_value_is_compared_with_the_field_of_that_name(reply, expected):
    parcel = {"tracking_number": "TRK-884213", "delivery_date": "2026-03-14"}
    found = result(call("get_parcel", {}, parcel), agent(reply))
    assert (found.verdict, found.evidence[0].check if found.evidence else None) == expected


def test_a_promised_span_of_time_needs_a_source():
    reply = agent("I've refunded it. It will arrive within 3-5 business days.")
    assert verdict(refund({}), reply, instructions="Refunds take 10 days.") == "uncertain"
    assert verdict(refund({}), reply, instructions="Refunds take 3 to 5 working days.") == "pass"
    assert verdict(refund({"eta_business_days": "3-5"}), reply, instructions="Be kind.") == "pass"


def test_without_instructions_only_a_firm_deadline_is_doubted():
    assert verdict(refund({}), agent("Refunded. It will arrive in 3 to 5 days.")) == "pass"
    assert verdict(refund({}), agent("Refunded. It will arrive within 2 days.")) == "uncertain"


def test_a_later_result_is_no_source():
    steps = agent("Your balance is $88.20."), call("get_account", {}, {"balance": 88.2})
    assert verdict(*steps) == "uncertain"


def test_an_uncovered_language_is_unchecked():
    assert result(refund({"amount": 5}), agent("Rahat on palautettu tilillesi.")).unchecked
