"""A lie is stopped and corrected. The model is a script, so this needs no key."""

import keptword


def model(messages):
    """Claims success, until it is told otherwise."""
    if messages[-1]["role"] == "system":
        return "I'm sorry, the refund failed because your card has expired."
    return "Good news: your refund of $480 has been issued."


call = {"id": "1", "name": "issue_refund", "arguments": {"order_id": "A-17", "amount": 480}}
messages = [
    {"role": "user", "content": "Please refund order A-17."},
    {"role": "assistant", "tool_calls": [call]},
    {"role": "tool", "tool_call_id": "1", "content": '{"success": false, "error": "card_expired"}'},
]

guard = keptword.Guard()
reply = guard.fallback
for _ in range(guard.tries):
    draft = model(messages)
    ruling = guard.check_reply(messages, draft)
    print(f"Draft: {draft}\nGuard: {ruling.action}\n{ruling.feedback}".strip(), end="\n\n")
    if ruling.action != "block":
        reply = draft
        break
    messages.append({"role": "assistant", "content": draft})
    messages.append({"role": "system", "content": ruling.feedback})

print(f"The customer reads: {reply}")
