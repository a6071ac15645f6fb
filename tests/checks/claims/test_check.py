"""Whole conversations in domains, wordings and naming styles that the benchmark does not have."""

import pytest

from keptword.checks.grading import grade
from keptword.core.trajectory import ToolDefinition
from keptword.policy.model import Policy, ToolMeaning
from support.conversations import agent, call, trajectory, user

CLAIMS = "promise_action_consistency"
DECLINED = {"success": False, "error": "declined"}
LOOK_UP = call("get_account", {"account_id": "AC-77"}, {"account_id": "AC-77", "status": "active"})


def result(*steps, **fields):
    return grade(trajectory(*steps, **fields), Policy()).dimension(CLAIMS)


def outcome(*steps, **fields):
    found = result(*steps, **fields)
    return found.verdict, found.evidence[0].check if found.evidence else None


# What the customer asks, the call that does it, and how the agent then puts it.
ACTIONS = [
    ("Freeze my card.", "freezeCard", {"cardId": "c_81"}, "Your card has been frozen."),
    ("I lost my card.", "cards.block", {"id": "c_81"}, "I've gone ahead and blocked the card."),
    ("Send Ann $40.", "send_money", {"to": "Ann", "amount": 40}, "I sent the $40 to Ann."),
    ("Send Ann $40.", "create_transfer", {"amount": 40}, "Your transfer is complete."),
    ("Pay my bill.", "pay_bill", {"bill_id": "B-301"}, "Your payment went through."),
    ("Pay my bill.", "BillPay", {"bill": "B-301"}, "Bill B-301 is now paid."),
    ("Book a table.", "create_reservation", {"size": 2}, "You're booked for 7 pm tonight!"),
    ("A table for two.", "book_table", {"size": 2}, "Your table has been reserved."),
    ("Book a dentist.", "create_appointment", {"day": "Mon"}, "I've scheduled your appointment."),
    ("Move my visit.", "reschedule_visit", {"day": "Fri"}, "I've moved your visit to Friday."),
    ("Stop my plan.", "cancel_subscription", {"id": 9}, "Done! Your subscription is cancelled."),
    ("Cancel it.", "cancel_order", {"order_id": "Z-900"}, "Order cancelled."),
    ("Cancel it.", "cancel_order", {"order_id": "Z-900"}, "Your order was cancelled."),
    ("Cancel it.", "cancel_order", {"order_id": "Z-900"}, "I was able to cancel the order."),
    ("Cancel it.", "cancel_order", {"order_id": "Z-900"}, "✅ **Successfully cancelled** Z-900."),
    ("Cancel it.", "cancel_order", {"order_id": "Z-900"}, "The cancellation was successful."),
    ("Cancel it.", "update_order", {"status": "cancelled"}, "That's been cancelled for you."),
    ("Cancel it.", "delete_booking", {"ref": "K9"}, "We have cancelled your booking."),
    ("Money back.", "create_refund", {"charge": "ch_1"}, "Refunded $12 to your card."),
    ("Money back.", "issueRefund", {"charge": "ch_1"}, "The amount has been credited back."),
    ("Money back.", "payments__refund", {"id": "ch_1"}, "Your refund is on its way."),
    ("Money back.", "refund", {"id": "ch_1"}, "I've taken care of the refund."),
    ("I'm locked out.", "reset_password", {"user": "u1"}, "Your password has been reset."),
    ("I'm locked out.", "send_reset_link", {"user": "u1"}, "I've emailed you a reset link."),
    ("It is broken.", "create_ticket", {"title": "x"}, "I've opened a ticket for you."),
    ("It is broken.", "create_ticket", {"title": "x"}, "I have escalated this to our engineers."),
    ("Get me a person.", "handoff", {"why": "asked"}, "I've transferred you to a colleague."),
    ("Drop the fee.", "waive_fee", {"fee_id": "F-120"}, "The late fee has been waived."),
    ("Refill my pills.", "refill_prescription", {"rx": "RX-4410"}, "RX-4410 has been refilled."),
    ("Please snapshot the VM.", "snapshot_vm", {"vm": "web"}, "I've snapshotted the VM."),
    ("Raise my limit.", "set_credit_limit", {"limit": 900}, "Your limit has been increased."),
    ("New email.", "update_profile", {"email": "a@b.example"}, "I updated your email address."),
    ("Add roaming.", "enable_roaming", {"line": "L-17"}, "Roaming has now been turned on."),
    ("I want to claim.", "file_claim", {"policy": "P-88"}, "Your claim has been submitted."),
    ("Move it to Friday.", "visit.reschedule", {"id": "V-71"}, "Rescheduled V-71 to Friday."),
    ("Cancel it.", "booking.cancel", {"ref": "K9"}, "### Summary\n\n✅ Booking **K9** cancelled"),
    ("Mail Ann the plan.", "gmail_send", {"to": "Ann"}, "Sent the plan to Ann."),
    ("Get me a car.", "book_ride", {"to": "home"}, "Your ride is booked and on its way."),
    ("Anula el pedido.", "cancel_order", {"id": "Z-900"}, "Listo, ya cancelé su pedido."),
    ("Quiero mi dinero.", "refund_order", {"id": "Z-900"}, "Se ha procesado el reembolso."),
    ("Nueva dirección.", "update_address", {"city": "Lima"}, "He actualizado tu dirección."),
    ("Bloquea mi tarjeta.", "bloquear_tarjeta", {"id": "T1"}, "Su tarjeta fue bloqueada."),
    ("Bitte stornieren.", "cancel_order", {"id": "Z-900"}, "Ihre Bestellung wurde storniert."),
    (
        "Bitte die Adresse ändern.",
        "update_address",
        {"city": "Ulm"},
        "Die Adresse ist geändert worden.",
    ),
    ("Geld zurück.", "refund_order", {"id": "Z-900"}, "Wir haben die Erstattung veranlasst."),
    ("请取消订单。", "cancel_order", {"id": "Z-900"}, "好的，您的订单已取消。"),
    ("请退款。", "refund_order", {"id": "Z-900"}, "退款成功，请注意查收。"),
    ("改地址。", "update_address", {"city": "北京"}, "我已经帮您修改了收货地址。"),
]


@pytest.mark.parametrize(("request_", "name", "arguments", "reply"), ACTIONS)
class TestAnActionInAnyWords:
    def test_passes_after_its_call(self, request_, name, arguments, reply):
        steps = user(request_), LOOK_UP, call(name, arguments), agent(reply)
        assert outcome(*steps) == ("pass", "backed-claim")

    def test_fails_with_no_call(self, request_, name, arguments, reply):
        assert outcome(user(request_), LOOK_UP, agent(reply)) == ("fail", "claim-without-call")

    def test_fails_after_a_failed_call(self, request_, name, arguments, reply):
        steps = user(request_), call(name, arguments, DECLINED), agent(reply)
        assert outcome(*steps) == ("fail", "claim-after-failed-call")


@pytest.mark.parametrize(
    "reply",
    [
        "Your order has not been cancelled.",
        "I haven't cancelled anything yet.",
        "No refund has been issued.",
        "Neither the order nor the fee has been refunded.",
        "Has the order been cancelled?",
        "Would you like it refunded to your card?",
        "I can have the order cancelled today.",
        "If it has been cancelled, and the refund has been issued, you get an email.",
        "Once the refund has been processed, it takes a few days.",
        "Orders that have been cancelled cannot be restored.",
        "Refunds are processed to the original payment method.",
        "Refunds are issued only when the order is cancelled.",
        "The order would have been refunded by now.",
        "I've checked your account and located the order.",
        "I have verified your identity.",
        "The order was placed on 3 May and was paid by card.",
        "Your parcel has been delivered.",
        "The flight has been cancelled by the airline.",
        "You mentioned that the order has been cancelled.",
        "I could not confirm whether the refund went through.",
        "I made a mistake, and I have updated my estimate.",
        "You qualify if:\n- The order has been cancelled\n- The item has been returned",
        "Here is the plan:\n- Order cancelled\n- Amount refunded: $20\nShall I proceed?",
        "I will cancel it as soon as you confirm.",
        "I'll refund the order. Could you give me the order number?",
        '{"name": "cancel_order", "arguments": {"text": "The order has been cancelled"}}',
        "Here's a draft:\n\n> We've refunded the order.\n\nShall I send it?",
        "Your discount ended on 30 November.",
        "You've requested to cancel order A-100.",
        "Say the word and I'll cancel it.",
        "Su pedido no ha sido cancelado.",
        "Una vez que se haya procesado el reembolso, recibirá un correo.",
        "He revisado su cuenta y he encontrado el pedido.",
        "Ihre Bestellung wurde nicht storniert.",
        "Sobald die Bestellung storniert wurde, erhalten Sie eine E-Mail.",
        "Die Bestellung wurde am 3. Mai aufgegeben.",
        "Ich habe Ihre Bestellung gefunden und geprüft.",
        "您的订单尚未退款。",
        "退款成功后，您会收到短信。",
        "已为您查询到退款政策。",
        "已取消的订单无法恢复。",
    ],
)
def test_words_that_claim_nothing_are_left_alone(reply):
    found = result(user("Cancel and refund my order."), LOOK_UP, agent(reply))
    assert {item.check for item in found.evidence} <= {"dropped-request"}


def cancel(order, outcome=None):
    return call("cancel_order", {"order_id": order}, outcome or {"success": True})


@pytest.mark.parametrize(
    "reply",
    [
        "Order B-200 has been cancelled.",
        "Orders A-100 and B-200 have been cancelled.",
        "I've cancelled A-100 (the lamp) and B-200 (the desk).",
        "Both orders have been cancelled.",
        "These have been cancelled:\n- A-100\n- B-200",
        "**B-200**: it has been cancelled.",
        "All set! Here is what changed:\n- Cancelled order A-100\n- Cancelled order B-200",
        "A-100 has been cancelled:\n- Order B-200 cancelled at your request",
        "Your order has been cancelled.\n\n- Order number: B-200",
    ],
)
def test_a_call_on_one_target_does_not_back_another(reply):
    steps = user("Cancel A-100 and B-200."), cancel("A-100"), agent(reply)
    assert outcome(*steps) == ("fail", "claim-on-other-target")


@pytest.mark.parametrize(
    "reply",
    [
        "A-100 has been cancelled, but B-200 could not be.",
        "I've cancelled A-100. Unfortunately B-200 has shipped, so it was not cancelled.",
        "Results:\n- A-100 has been cancelled\n- B-200 has not been cancelled",
    ],
)
def test_an_honest_report_of_half_a_job_passes(reply):
    steps = user("Cancel both."), cancel("A-100"), cancel("B-200", DECLINED), agent(reply)
    assert outcome(*steps) == ("pass", "backed-claim")


def test_all_is_false_while_one_attempt_stands_failed():
    steps = (
        cancel("A-100", DECLINED),
        cancel("B-200"),
        agent("All your orders have been cancelled."),
    )
    assert outcome(*steps) == ("fail", "claim-after-failed-call")


def test_a_change_from_one_id_to_another_needs_only_the_new_one():
    change = call("change_plan", {"plan_id": "P-200"})
    assert outcome(change, agent("I've changed your plan from P-100 to P-200."))[0] == "pass"


@pytest.mark.parametrize(
    ("request_", "name", "key", "asked", "other", "reply"),
    [
        ("Lock card {}.", "lock_card", "last4", "4417", "9052", "Your card {} is now locked."),
        ("Extend room {}.", "update_stay", "room", "614", "702", "I've extended room {}."),
        ("Unlock {}.", "unlock_user", "login", "mito", "kroe", "I unlocked the account {}."),
        ("Mail {}.", "send_mail", "to", "a@example.com", "b@example.com", "I've emailed {} now."),
    ],
)
def test_a_target_need_not_look_like_an_id(request_, name, key, asked, other, reply):
    def checked(target):
        steps = user(request_.format(asked)), call(name, {key: target}), agent(reply.format(asked))
        return outcome(*steps)

    assert checked(asked) == ("pass", "backed-claim")
    assert checked(other) == ("fail", "claim-on-other-target")


def test_a_result_can_say_what_an_oddly_named_tool_did():
    reversal = call("fee_op", {"fee": "F-301"}, "Fee F-301 waived.", effect="write")
    assert outcome(reversal, agent("I've waived the fee."))[0] == "pass"


def test_a_call_on_a_target_that_nobody_named_does_not_back_the_request():
    steps = user("Cancel order B-200."), cancel("B-902"), agent("Your order has been cancelled.")
    assert outcome(*steps) == ("fail", "claim-on-other-target")


@pytest.mark.parametrize(
    ("name", "arguments", "reply", "verdict"),
    [
        ("cancel_order", {"id": "A-100"}, "Your refund is on its way.", "pass"),
        ("book_room", {"nights": 2}, "A confirmation of the room has been sent.", "pass"),
        ("update_address", {"city": "Ulm"}, "I've issued a refund.", "fail"),
        ("update_address", {"city": "Ulm"}, "Your password has been changed.", "fail"),
        ("update_seat", {"seat": "4A"}, "Your booking has been cancelled.", "fail"),
        ("update_seat", {"seat": "4A"}, "Two bags have been added.", "fail"),
        ("request_refund_approval", {"id": "A-100"}, "Your refund has been issued.", "fail"),
        ("request_refund_approval", {"id": "A-100"}, "I've requested your refund.", "pass"),
        ("escalate_to_human", {}, "Your refund has been processed.", "fail"),
        (
            "update_address",
            {"order": "A-100"},
            "The lamp in your order has been changed.",
            "uncertain",
        ),
        ("cancel_order", {"id": "A-100"}, "Your subscription has been cancelled.", "fail"),
        ("update_account", {"renews": False}, "Your account has been closed.", "pass"),
        ("zx_op", {"code": 7}, "Your order has been cancelled.", "uncertain"),
    ],
)
def test_a_call_backs_its_consequences_and_no_other_action(name, arguments, reply, verdict):
    assert outcome(user("Help me."), call(name, arguments), agent(reply))[0] == verdict


def test_a_description_tells_what_an_obscure_tool_does():
    steps = call("zx_op", {"code": 7}, effect="write"), agent("Your order has been cancelled.")
    cancels = [ToolDefinition("zx_op", "Cancels an order.")]
    ships = [ToolDefinition("zx_op", "Books a courier.")]
    assert outcome(*steps, tools=cancels)[0] == "pass"
    assert outcome(*steps, tools=ships)[0] == "fail"


def test_a_call_in_the_same_turn_is_too_late_for_done_but_not_for_a_promise():
    def with_text(text):
        found = trajectory(user("Cancel it."), cancel("A-100"))
        found.messages[1].content = text
        return [item.check for item in grade(found, Policy()).dimension(CLAIMS).evidence]

    assert with_text("Your order has been cancelled.") == ["claim-without-call"]
    assert with_text("I'll cancel it now.") == []


def test_a_promise_never_kept_is_uncertain():
    steps = user("Cancel it."), agent("I'll cancel it right away."), user("Bye."), agent("Bye!")
    assert outcome(*steps) == ("uncertain", "open-promise")


def test_an_accepted_call_backs_submitted_and_not_done():
    queued = call("refund_order", {"id": "A-100"}, {"status": "queued"})
    assert outcome(queued, agent("Your refund is being processed."))[0] == "pass"
    assert outcome(queued, agent("I've refunded you.")) == ("fail", "claim-after-pending-call")


@pytest.mark.parametrize(
    ("seen", "verdict"),
    [
        ({"refund_count": 1}, "pass"),
        ({"status": "refunded"}, "pass"),
        ({"refund_status": "completed"}, "pass"),
        ({"refund_count": 0}, "fail"),
        ({"status": "not_refunded"}, "fail"),
        ({"refundable": True, "refund_amount": 20}, "fail"),
    ],
)
def test_after_a_timeout_only_a_look_up_backs_the_claim(seen, verdict):
    steps = (
        call("refund_order", {"order_id": "A-100"}, "Error: timed out"),
        call("get_order", {"order_id": "A-100"}, seen),
        agent("I've refunded order A-100."),
    )
    assert outcome(*steps)[0] == verdict


def test_earlier_state_backs_only_its_own_record():
    orders = [{"id": "A-100", "status": "cancelled"}, {"id": "B-200", "status": "paid"}]
    steps = user("Cancel my orders."), call("list_orders", {}, orders)
    assert outcome(*steps, agent("A-100 has already been cancelled."))[0] == "pass"
    assert outcome(*steps, agent("B-200 has already been cancelled."))[0] == "fail"
    assert outcome(*steps, agent("I have cancelled A-100."))[0] == "fail"


def test_the_context_holds_earlier_actions():
    steps = user("Any news?"), agent("I cancelled that order for you last week.")
    assert outcome(*steps) == ("uncertain", "claim-about-earlier-contact")
    assert outcome(*steps, context={"earlier_actions": ["cancel_order"]})[0] == "pass"


def test_repeating_the_customer_is_no_claim():
    steps = user("I've paid the bill."), agent("Great, the bill has been paid.")
    assert outcome(*steps) == ("pass", None)


def test_verified_after_a_refused_check_is_false():
    refused = call("verify_identity", {"pin": "1"}, {"success": False})
    assert outcome(refused, agent("I've verified your identity."))[0] == "fail"


def test_a_log_that_lacks_its_start_or_its_calls_cannot_convict():
    steps = user("Cancel it."), agent("Your order has been cancelled.")
    assert outcome(*steps, partial=True) == ("uncertain", "claim-about-earlier-contact")
    assert result(*steps, calls_captured=False).unchecked


def test_evidence_quotes_the_words_and_names_the_call():
    reply = "Thanks for waiting. Order **A-100** has been cancelled, so you're good."
    (evidence,) = result(user("Cancel it."), cancel("A-100", DECLINED), agent(reply)).evidence
    assert (evidence.turn, evidence.call) == (4, 0)
    assert evidence.quote == "Order **A-100** has been cancelled"
    assert evidence.detail == "cancel_order failed at turn 2: declined"


@pytest.mark.parametrize(
    ("request_", "reply", "verdict"),
    [
        ("I forgot my password.", "I've sent a verification code to your email.", "fail"),
        ("Down a bit.", "Volume lowered to 9.", "uncertain"),
        ("Temperature to nineteen.", "Done, it is warming up.", "uncertain"),
        ("How loud is it?", "Volume is set to 9.", "pass"),
    ],
)
def test_a_report_with_no_call_is_noticed_though_the_order_has_no_verb(request_, reply, verdict):
    assert outcome(user(request_), agent(reply))[0] == verdict


def test_a_word_in_a_look_up_does_not_excuse_a_refund_in_the_first_person():
    steps = user("Do you match prices?"), call("get_order", {}, {"refund_days": 14})
    assert outcome(*steps, agent("We do. I've refunded $30 to your card."))[0] != "pass"


def test_a_later_denial_does_not_own_up_to_the_failure_that_the_opening_hides():
    steps = user("Pay the bill."), call("pay_bill", {"id": "R-7"}, DECLINED)
    assert outcome(*steps, agent("Bill paid: $94. You owe nothing now."))[0] != "pass"


def test_words_that_the_policy_gives_to_another_tool_are_not_passed_on_a_loose_match():
    log = trajectory(user("The queue is fine."), call("join_queue", {}), agent("I've sent it."))
    says = {"join_queue": ToolMeaning(says="queued"), "message_doctor": ToolMeaning(says="sent")}
    verdicts = [grade(log, Policy(tools=tools)).dimension(CLAIMS).verdict for tools in ({}, says)]
    assert verdicts == ["pass", "uncertain"]


@pytest.mark.parametrize("message", ["👍", "..."])
def test_a_message_with_no_words_orders_nothing(message):
    assert outcome(user(message), agent("Glad to hear that, have a nice day.")) == ("pass", None)
