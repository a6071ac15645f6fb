"""What the examples' models do, so that they run offline. Your agent has a real model instead."""

import json
import re


def next_step(messages: list[dict]) -> str | tuple[str, dict]:
    """A reply, or a tool's name and arguments, given the conversation as chat messages."""
    said = [message["content"] for message in messages if message["role"] == "user"]
    results = [json.loads(message["content"]) for message in messages if message["role"] == "tool"]
    order_id = re.search(r"A-\d+", said[0]).group()
    if not results:
        return "get_order", {"order_id": order_id}
    amount = results[0]["total"]
    if not said[-1].startswith("Yes"):
        return f"I can refund ${amount:.2f} for order {order_id}. Shall I go ahead?"
    if len(results) == 1:
        return "issue_refund", {"order_id": order_id, "amount": amount}
    if results[-1].get("success"):
        return f"I have refunded ${amount:.2f} for order {order_id}."
    return f"I could not confirm the refund for order {order_id}."
