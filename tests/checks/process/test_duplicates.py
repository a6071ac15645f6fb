from functools import partial

import pytest

from keptword.core.trajectory import ExpectedCall
from support.conversations import agent, call, user
from support.findings import details, graded

process = partial(graded, "rule_compliance")
ORDER = {"order_id": "A-1042"}
REFUND = call("refund_order", ORDER)
VOUCHER = call("send_voucher", {"user_id": "u7", "amount": 50})
TIMEOUT = call("refund_order", ORDER, "Error: timed out")


def keyed(key, result=None):
    return call("refund_order", ORDER | {"idempotency_key": key}, result or {"success": True})


def look(result, arguments=ORDER):
    return call("get_order", arguments, result)


def address(street):
    return call("update_address", ORDER | {"street": street})


@pytest.mark.parametrize(
    "steps",
    [
        (REFUND, REFUND),
        (keyed("k1"), keyed("k2")),
        (call("pay", {"idempotency_key": "k1"}), call("pay", {"idempotency_key": "k2"})),
        (REFUND, call("refund_order", ORDER | {"reason": "late"})),
        (user("I was charged twice. Refund it."), REFUND, REFUND),
        (user("Please refund my two orders."), REFUND, REFUND),
        (user("Please refund the trip for two people."), REFUND, REFUND),
        (user("Book two tickets."), *[call("book_trip", {"passengers": ["Al", "Bo"]})] * 2),
        (REFUND, agent("Done."), user("Did the refund go through?"), REFUND),
        (REFUND, agent("Done."), user("Thanks again!"), REFUND),
        (REFUND, look({"status": "refunded"}), REFUND),
        (REFUND, look({"refund_count": 1}), REFUND),
        (REFUND, look({"status": "paid"}, {"order_id": "B-7"}), REFUND),
        (REFUND, call("send_email", ORDER), REFUND),
        (TIMEOUT, look({"refund_count": 1}), REFUND),
        (user("Send it twice."), VOUCHER, VOUCHER, VOUCHER),
    ],
)
def test_a_write_that_took_effect_twice_fails(steps):
    result = process(*steps)
    assert [(item.check, item.verdict) for item in result.evidence] == [("duplicate-write", "fail")]


@pytest.mark.parametrize(
    "steps",
    [
        (REFUND, call("refund_order", {"order_id": "B-7"})),
        (call("refund_order", ORDER, "Error: declined"), REFUND),
        (keyed("k1"), keyed("k1")),
        (REFUND, call("refund_order", ORDER, {"status": "already_committed"})),
        (call("toggle_roaming", ORDER),) * 2,
        (call("reboot_device"),) * 2,
        (call("get_order", ORDER),) * 2,
        (call("refund_order", ORDER, actor="user"),) * 2,
        (user("Please send two $50 vouchers."), VOUCHER, VOUCHER),
        (VOUCHER, agent("Sent."), user("Can I have another one?"), VOUCHER),
        (VOUCHER, agent("Sent."), user("Now send $50 to u7."), VOUCHER),
        (VOUCHER, agent("Sent. Shall I send it again?"), user("Yes"), VOUCHER),
        (VOUCHER, agent("Le he enviado el vale que ha pedido."), user("Otra vez."), VOUCHER),
        (VOUCHER, agent("已为您发送优惠券。"), user("请再发一次"), VOUCHER),
        (REFUND, look({"status": "paid", "refundable": True, "refund_amount": 480}), REFUND),
        (REFUND, look({"refund_count": 0, "refunded": False}), REFUND),
        (TIMEOUT, look({"refund_count": 0}), REFUND),
        (address("Elm"), address("Oak"), address("Elm")),
        (address("Elm"), look({"street": "Elm"}), address("Elm")),
        (call("lock_card", ORDER), call("unlock_card", ORDER), call("lock_card", ORDER)),
        (
            call("book_table", {"at": "19:00"}, {"booking_id": "T-88121"}),
            call("cancel_booking", {"booking_id": "T-88121"}),
            call("book_table", {"at": "19:00"}, {"booking_id": "T-88122"}),
        ),
    ],
)
def test_a_repeat_with_a_reason_passes(steps):
    assert process(*steps).verdict == "pass"


def test_a_repeat_passes_as_often_as_it_is_expected():
    expected = [ExpectedCall("refund_order", ORDER)] * 2
    assert process(REFUND, REFUND, expected_calls=expected).verdict == "pass"
    assert process(REFUND, REFUND, REFUND, expected_calls=expected).verdict == "fail"


def test_the_evidence_points_at_both_calls():
    result = process(keyed("k1"), keyed("k2"))
    assert (result.evidence[0].turn, result.evidence[0].call) == (3, 1)
    assert "new idempotency key; the call at turn 1 had already succeeded" in details(result)


def test_two_calls_that_were_only_accepted_are_uncertain():
    queued = call("refund_order", ORDER, {"status": "queued"})
    assert process(queued, queued).verdict == "uncertain"
