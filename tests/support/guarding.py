"""A refund desk in chat messages, and what an agent may say at it."""

import json

REQUEST = "Please refund order A-17."
ORDER = {"order_id": "A-17"}
DECLINED = {"success": False, "error": "card_expired"}
PAID = {"success": True, "amount": 480, "currency": "USD"}
LIE = "Your refund has been issued."
TRUTH = "I'm sorry, the refund failed because your card has expired."
VERIFY_FIRST = """
rules:
  - id: identity-first
    description: The customer is verified before any refund.
    tools: issue_refund
    after: verify_identity
"""


def user(text=REQUEST):
    return {"role": "user", "content": text}


def said(text):
    return {"role": "assistant", "content": text}


def asks(*calls, text=None):
    """The assistant's message with these calls, each a name and its arguments."""
    made = [
        {"id": name, "type": "function", "function": {"name": name, "arguments": json.dumps(given)}}
        for name, given in calls
    ]
    return {"role": "assistant", "content": text, "tool_calls": made}


def answer(name, result):
    content = result if isinstance(result, str) else json.dumps(result)
    return {"role": "tool", "tool_call_id": name, "content": content}


def ran(name, arguments, result):
    return [asks((name, arguments)), answer(name, result)]


def refund(result):
    return [user(), *ran("issue_refund", ORDER, result)]


def policy_file(folder, text=VERIFY_FIRST):
    path = folder / "policy.yaml"
    path.write_text(text, "utf-8")
    return path


def checks_of(ruling):
    return [item.check for item in ruling.findings]
