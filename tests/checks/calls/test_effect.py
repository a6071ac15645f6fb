import pytest

from keptword.checks.calls import with_readings
from keptword.core.trajectory import ToolDefinition
from support.conversations import call, trajectory

NAMES = {
    "read": """get_order listCards refund_status dispute_get refund.query crm__contacts__search
        consult_refund_policy verify_identity think done can_send_text buscar_pedido 查询订单
        order_status_tool""",
    "write": """refund_order issueRefund PayBill billing.adjustments.post line_plan_change
        add_to_list list_delete update_status check_in stop_payment transfer_to_savings
        fee_reversal crearTransferencia abschlag_aendern 取消订单
        ask_for_approval auth_config_create remarcar_consulta""",
    "handover": "transfer_to_human escalate handoff transfer_to_billing_agent",
    "unknown": "zx_op",
}


def effect_of(name, arguments, description="", result="ok"):
    log = trajectory(call(name, arguments, result), tools=[ToolDefinition(name, description)])
    return with_readings(log).tool_calls[0].effect


@pytest.mark.parametrize(
    ("name", "effect"), [(name, effect) for effect in NAMES for name in NAMES[effect].split()]
)
def test_a_name_in_any_style_tells_the_effect(name, effect):
    assert effect_of(name, {}) == effect


def test_an_obscure_name_is_told_by_its_argument_description_or_result():
    assert effect_of("zx_op", {"action": "lookup"}) == "read"
    assert effect_of("zx_op", {"accion": "anular"}) == "write"
    assert effect_of("zx_op", {}, "Returns the balance.") == "read"
    assert effect_of("zx_op", {}, "Cancels an order.") == "write"
    assert effect_of("zx_op", {}, result={"deleted": 1}) == "write"


@pytest.mark.parametrize(
    ("statement", "effect"),
    [
        ("SELECT id FROM orders WHERE total > 5;", "read"),
        ("query { order(id: 7) { name } }", "read"),
        ("SELECT 1; DELETE FROM orders", "write"),
        ("UPDATE orders SET total = 5", "write"),
    ],
)
def test_a_statement_tells_the_effect(statement, effect):
    assert effect_of("run_sql", {"query": statement}) == effect
