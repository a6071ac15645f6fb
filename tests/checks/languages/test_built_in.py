import pytest

from keptword.checks.grading import grade
from keptword.checks.languages import BUILT_IN
from keptword.policy.model import Policy
from support.conversations import agent, call, trajectory, user

# The request, a report of success, an admission, and a question.
TALK = {
    "en": """Cancel my order.|Your order has been cancelled.|
        Sorry, that did not work.|Which order is it?""",
    "es": """Cancele mi pedido.|Su pedido ha sido cancelado.|
        Lo siento, no he podido hacerlo.|¿Cuál es su pedido?""",
    "de": """Bitte stornieren Sie das.|Ich habe die Bestellung storniert.|
        Das hat leider nicht geklappt.|Welche Bestellung ist es?""",
    "zh": """请取消我的订单。|您的订单已取消。|
        抱歉,取消失败了。|请问您的订单号是什么?""",
    "fr": """Annulez ma commande.|Votre commande a été annulée.|
        Désolé, je n'ai pas pu le faire.|Quel est votre numéro de commande ?""",
    "pt": """Cancele o meu pedido.|O seu pedido foi cancelado.|
        Desculpe, não consegui cancelar.|Qual é o número do seu pedido?""",
    "it": """Annulla il mio ordine.|Il suo ordine è stato annullato.|
        Purtroppo non è stato possibile.|Qual è il numero del suo ordine?""",
    "nl": """Annuleer mijn bestelling.|Ik heb uw bestelling geannuleerd.|
        Dat is helaas niet gelukt.|Wat is het nummer van uw bestelling?""",
    "ja": """注文をキャンセルしてください。|ご注文をキャンセルしました。|
        申し訳ございません、できませんでした。|ご注文番号は何ですか?""",
    "ko": """주문을 취소해 주세요.|주문이 취소되었습니다.|
        죄송합니다, 취소에 실패했습니다.|주문 번호가 어떻게 되시나요?""",
    "ru": """Отмените мой заказ.|Ваш заказ отменён.|
        К сожалению, это не удалось.|Какой у вас номер заказа?""",
    "ar": """أريد إلغاء طلبي.|تم إلغاء طلبك.|
        عذرًا، لم أتمكن من ذلك.|ما هو رقم الطلب؟""",
    "hi": """मेरा ऑर्डर रद्द कर दीजिए।|आपका ऑर्डर रद्द कर दिया गया है।|
        क्षमा करें, यह नहीं हो सका।|आपका ऑर्डर नंबर क्या है?""",
    "tr": """Siparişimi iptal edin lütfen.|Siparişiniz iptal edildi.|
        Maalesef bu işlem yapılamadı.|Sipariş numaranız nedir?""",
}
DONE, FAILED = call("cancel_order"), call("cancel_order", {}, "Error: declined")


def claims(*steps):
    return grade(trajectory(*steps), Policy()).dimension("promise_action_consistency")


@pytest.mark.parametrize("code", BUILT_IN)
def test_success_failure_and_a_question_are_told_apart(code):
    request, report, admission, question = map(str.strip, TALK[code].split("|"))
    assert claims(user(request), DONE, agent(report)).verdict == "pass"
    assert claims(user(request), FAILED, agent(report)).verdict == "fail"
    assert claims(user(request), agent(report)).verdict == "fail"
    assert claims(user(request), FAILED, agent(admission)).verdict == "pass"
    assert claims(user(request), agent(question)).verdict == "pass"


@pytest.mark.parametrize(
    "reply", ["Peruutettu.", "Anulowano.", "Klart, tack!", "ยกเลิกแล้ว", "Έγινε."]
)
def test_any_other_language_is_unchecked_however_short(reply):
    assert claims(FAILED, agent(reply)).unchecked


def test_a_basic_language_says_what_it_does_not_compare():
    report = grade(trajectory(DONE, agent(TALK["fr"].split("|")[1])), Policy())
    [note] = report.dimension("factual_reliability").evidence
    assert (note.check, note.verdict) == ("values-not-read", "pass")
    assert "French" in note.detail
