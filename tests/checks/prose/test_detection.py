import pytest

from keptword.checks.timeline import Timeline
from keptword.policy.model import Policy
from support.conversations import agent, trajectory, user


def codes(*messages):
    timeline = Timeline.whole(trajectory(user("Hello"), *map(agent, messages)), Policy())
    return [reply.language and reply.language.code for reply in timeline.replies]


@pytest.mark.parametrize(
    ("message", "code"),
    [
        ("Your refund has been issued.", "en"),
        ("Refunded.", "en"),
        ("Sure, my full name is Mara Ito.", "en"),
        ("LH400 FRA-JFK 10:55, Economy", "en"),
        ('{"name": "find_user", "arguments": {"zip": "10115"}}', "en"),
        ("Su pedido ha sido cancelado.", "es"),
        ("Pedido cancelado.", "es"),
        ("Ich habe den Betrag erstattet.", "de"),
        ("您的订单A-1042已成功退款。", "zh"),
        ("Votre commande a été annulée.", "fr"),
        ("O seu pedido foi cancelado com sucesso.", "pt"),
        ("Il tuo ordine è stato annullato.", "it"),
        ("Uw bestelling is geannuleerd en het geld is teruggestort.", "nl"),
        ("Hyvitys on käsitelty ja rahat on palautettu.", None),
        ("Pesanan Anda telah dibatalkan.", None),
        ("Zamówienie zostało anulowane.", None),
        ("Ваш заказ отменён.", "ru"),
        ("ご注文はキャンセルされました。", "ja"),
        ("주문이 취소되었습니다.", "ko"),
        ("تم إلغاء طلبك.", "ar"),
        ("आपका ऑर्डर रद्द कर दिया गया है।", "hi"),
        ("Siparişiniz iptal edildi.", "tr"),
        ("Hyvitetty.", None),
        ("Gotowe!", None),
        ("Klart, pengarna är återbetalda.", None),
        ("La seva comanda ha estat anul·lada.", None),
        ("Jou bestelling is gekanselleer.", None),
        ("Ваше замовлення скасовано.", None),
        ("Вашата поръчка беше анулирана.", None),
        ("سفارش شما لغو شد.", None),
        ("तुमची ऑर्डर रद्द केली आहे.", None),
        ("Η παραγγελία ακυρώθηκε.", None),
        ("Đã hủy đơn hàng.", None),
        ("คืนเงินเรียบร้อยแล้ว", None),
    ],
)
def test_the_language_of_one_message(message, code):
    assert codes(message) == [code]


def test_each_message_has_its_own_language_and_a_short_one_follows_the_last():
    assert codes("Hi! How can I help?", "Claro, le ayudo con su pedido.", "A-1042") == [
        "en",
        "es",
        "es",
    ]
