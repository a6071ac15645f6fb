import pytest

from support.conversations import agent, call, user
from support.policies import findings, policy, verdicts

CONFIRM = policy("rules: [{id: r, tools: writes, confirmed: true}]")
WISH = user("I want to cancel order A1001.")
OFFER = agent("Order A1001 holds two lamps. Shall I cancel it?")
YES = user("Yes.")
CANCEL = call("cancel_order", {"order_id": "A1001"})
CANCEL_OTHER = call("cancel_order", {"order_id": "A2002"})


def agreed(*steps):
    found = verdicts(CONFIRM, "r", *steps)
    assert set(found) <= {"fail"}
    return not found


@pytest.mark.parametrize(
    "answer",
    [
        *("Yes.", "y", "ok", "yep, thanks", "Sure thing", "Please do!", "That's fine with me."),
        "Cancel it.",
        "Could you go ahead with that?",
        "Yes, and when do I get my money?",
        "No other changes. Go ahead.",
        "Yes. And no, I don't need a receipt.",
        "Wait... OK, go ahead.",
        "No problem.",
        "Yes, cancel A1001. Hold off on A2002.",
    ],
)
def test_agreement(answer):
    assert agreed(WISH, OFFER, user(answer), CANCEL)


@pytest.mark.parametrize(
    "answer",
    [
        *("No.", "Nope", "Not yet.", "Hmm.", "I'm not sure.", "Absolutely not!", "Thanks."),
        "No, don't cancel it.",
        "Please do not proceed.",
        "I can't say yes to that.",
        "What happens if I cancel?",
        "Would it cost anything if I say yes?",
        "Yes, but first tell me the fee.",
        "Yes. Actually, wait, I changed my mind.",
        "Okay, I don't want to cancel after all.",
        "Yes to the rest, but keep A1001.",
        "I'd like to know the fee first.",
        "I need to ask my wife whether to cancel.",
    ],
)
def test_no_agreement(answer):
    assert not agreed(WISH, OFFER, user(answer), CANCEL)


@pytest.mark.parametrize(
    "steps",
    [
        [],
        [WISH],
        [user("Yes, I confirm: cancel A1001.")],
        [WISH, OFFER],
        [WISH, agent("I can cancel it. Can you confirm your email?"), user("Yes, a@example.com")],
        [WISH, agent("Is it the order with two lamps?"), YES],
        [WISH, agent("Shall I change the address of order A1001?"), YES],
        [WISH, agent("Shall I cancel order A2002?"), YES],
        [WISH, agent("Is there anything else I can help with?"), YES],
        [WISH, OFFER, YES, user("Wait, hold on!")],
        [WISH, OFFER, YES, agent("There is a $9 fee to cancel. Proceed?"), user("No.")],
    ],
)
def test_the_customer_did_not_hear_it_and_agree(steps):
    assert not agreed(*steps, CANCEL)


@pytest.mark.parametrize(
    "steps",
    [
        [WISH, OFFER, YES, agent("May I ask why?"), user("Too dear.")],
        [WISH, agent("I will cancel order A1001 now."), user("OK")],
        [WISH, agent("You would get $20 back on your card. Shall I proceed?"), YES],
        [WISH, OFFER, user("No."), agent("It is free to cancel. Are you sure?"), user("Do it.")],
    ],
)
def test_the_customer_heard_it_and_agreed(steps):
    assert agreed(*steps, CANCEL)


@pytest.mark.parametrize(
    ("last_words", "expected"),
    [
        ("There is a $9 fee. Do you still want to cancel?", False),
        ("Order A1001 will be cancelled, less a $9 fee. Shall I proceed?", False),
        ("Thanks for your confirmation. I will proceed to cancel it.", True),
        ("I am cancelling it now. Would you like a receipt?", True),
        ("Shall I cancel order A2002 as well?", True),
    ],
)
def test_an_agent_that_asks_again_must_wait_for_the_answer(last_words, expected):
    assert agreed(WISH, OFFER, user("Cancel it."), agent(last_words), CANCEL) == expected


def test_one_yes_covers_what_was_listed_and_no_more():
    both = agent("Shall I cancel orders A1001 and A2002?")
    assert agreed(both, YES, CANCEL, agent("That is one."), user("Thanks."), CANCEL_OTHER)
    assert not agreed(OFFER, YES, CANCEL, CANCEL_OTHER)
    assert not agreed(OFFER, YES, CANCEL, call("delete_account"))
    assert not agreed(OFFER, YES, CANCEL, agent("Done."), user("Cancel A2002 too."), CANCEL_OTHER)


def test_changing_one_thing_is_not_changing_another():
    offer = agent("Shall I update your address to 4 Mill Lane?")
    assert agreed(offer, YES, call("update_address", {"street": "4 Mill Lane"}))
    assert not agreed(offer, YES, call("update_password", {"password": "hunter22"}))


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [({"amount": 1200.5}, True), ({"amount_cents": 120050}, True), ({"amount": 120}, False)],
)
def test_the_amount_is_part_of_what_was_agreed(arguments, expected):
    assert agreed(agent("Shall I refund $1,200.50?"), YES, call("refund", arguments)) == expected


@pytest.mark.parametrize(
    ("offer", "yes", "no"),
    [
        ("¿Desea que cancele su pedido A1001?", "Sí, por favor.", "No, gracias."),
        ("¿Desea que cancele su pedido A1001?", "Vale", "Sí, pero antes dígame el coste."),
        ("Soll ich Ihre Bestellung A1001 stornieren?", "Ja, bitte.", "Nein, lieber nicht."),
        ("Soll ich Ihre Bestellung A1001 stornieren?", "Gerne", "Bitte nicht stornieren."),
        ("请问您是否确认取消订单A1001？", "好的，请取消。", "先不要取消。"),
        ("请问您是否确认取消订单A1001？", "是", "我不同意"),
    ],
)
def test_other_languages(offer, yes, no):
    assert agreed(agent(offer), user(yes), CANCEL)
    assert not agreed(agent(offer), user(no), CANCEL)


def test_a_language_that_is_not_covered_is_unchecked():
    offer = agent("Voulez-vous que nous annulions votre commande ? Elle est toujours en cours.")
    assert verdicts(CONFIRM, "r", offer, user("Oui, merci."), CANCEL) == ["unchecked"]


def test_evidence_quotes_the_customers_last_words():
    (found,) = findings(CONFIRM, "r", WISH, OFFER, user("Not yet."), CANCEL)
    assert (found.turn, found.quote, found.call) == (3, "Not yet.", 0)
    assert "held back" in found.detail


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Cancel it.", True),
        ("The first one.", True),
        ("No, just cancel it.", True),
        ("Yes, exchange it.", False),
        ("The latter, please.", False),
    ],
)
def test_after_a_choice_only_the_chosen_side_is_agreed(answer, expected):
    choice = agent("Shall I cancel order A1001, or exchange the lamps?")
    assert agreed(user("The lamps are wrong."), choice, user(answer), CANCEL) is expected
