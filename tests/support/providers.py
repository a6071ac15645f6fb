"""Reasoning models for `ModelServer`, each of which enforces its provider's published rules.

    with ModelServer(Gemini(in_turn(Say(calls=[...]), "Done."))) as server:

Each signs the reasoning of every turn, and answers 400 to a history in which an assistant turn
does not bring its signature back in the place where the provider wants it.
"""

import json

from support.model_server import Fault, Say

USAGE = {"input_tokens": 10, "output_tokens": 5}


def refusal(message, status=400, **fields):
    return Fault(status, json.dumps({"error": {"message": message, **fields}}))


class Provider:
    """`script` is a `respond` function. `refusals` counts the requests that broke a rule."""

    prefix = "openai"

    def __init__(self, script):
        self._script = script
        self.signatures = []
        self.refusals = 0

    def __call__(self, body):
        if broken := self.broken_rule(body):
            self.refusals += 1
            return broken
        say = self._script(body)
        self.signatures.append(f"signature-{len(self.signatures)}")
        reply = self.write(body, Say(say) if isinstance(say, str) else say, self.signatures[-1])
        return Fault(200, json.dumps(reply | {"model": body["model"]}))


class _ChatProvider(Provider):
    def broken_rule(self, body):
        turns = [message for message in body["messages"] if message["role"] == "assistant"]
        if not all(self.is_signed(turn) for turn in turns):
            return refusal(self.complaint)
        return None

    def write(self, body, say, signature):
        calls = [
            {"id": f"{signature}-{n}", "function": {"name": name, "arguments": json.dumps(given)}}
            for n, (name, given) in enumerate(say.calls)
        ]
        message = {"role": "assistant", "content": say.text or None, "tool_calls": calls or None}
        self.sign(message, signature)
        return {
            "choices": [{"message": message, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 10, "completion_tokens": 5},
        }


class Gemini(_ChatProvider):
    """Of parallel calls, only the first is signed."""

    complaint = "Function call is missing a thought_signature in functionCall parts."

    def sign(self, message, signature):
        part = (message["tool_calls"] or [message])[0]
        part["extra_content"] = {"google": {"thought_signature": signature}}

    def is_signed(self, turn):
        first, *others = turn.get("tool_calls") or [turn]
        signature = first.get("extra_content", {}).get("google", {}).get("thought_signature")
        return signature in self.signatures and not any("extra_content" in c for c in others)


class DeepSeek(_ChatProvider):
    complaint = "The `reasoning_content` in the thinking mode must be passed back to the API."

    def sign(self, message, signature):
        message["reasoning_content"] = signature

    def is_signed(self, turn):
        return turn.get("reasoning_content") in self.signatures


class OpenRouter(_ChatProvider):
    complaint = "The reasoning_details must be preserved in each request."

    def sign(self, message, signature):
        message["reasoning_details"] = [{"type": "reasoning.encrypted", "data": signature}]

    def is_signed(self, turn):
        return turn.get("reasoning_details", [{}])[0].get("data") in self.signatures


class Claude(Provider):
    prefix = "anthropic"

    def broken_rule(self, body):
        if "temperature" in body:
            return refusal("`temperature` is deprecated for this model.")
        for message in body["messages"]:
            blocks = message["content"]
            if any(block["type"] == "text" and not block["text"].strip() for block in blocks):
                return refusal("text content blocks must be non-empty")
            if message["role"] == "assistant":
                signature = blocks[0].get("signature")
                if signature not in self.signatures or blocks[:2] != self._thinking(signature):
                    return refusal("`thinking` or `redacted_thinking` blocks cannot be modified.")
        return None

    def write(self, body, say, signature):
        calls = [
            {"type": "tool_use", "id": f"{signature}-{n}", "name": name, "input": given}
            for n, (name, given) in enumerate(say.calls)
        ]
        return {
            "content": [*self._thinking(signature), {"type": "text", "text": say.text}, *calls],
            "stop_reason": "tool_use" if calls else "end_turn",
            "usage": USAGE,
        }

    def _thinking(self, signature):
        return [
            {"type": "thinking", "thinking": "Let me think.", "signature": signature},
            {"type": "redacted_thinking", "data": signature},
        ]


class Gpt(Provider):
    """Takes no tools on Chat Completions, as GPT-5.6 does not while it reasons."""

    def broken_rule(self, body):
        if "temperature" in body:
            return refusal("Unsupported parameter: 'temperature'.", param="temperature")
        if "messages" in body:
            return self.broken_chat_rule(body)
        if any(tool.get("strict", True) or "name" not in tool for tool in body.get("tools", [])):
            return refusal("Invalid schema for a strict function.")
        kinds = [item.get("type", "message") for item in body["input"]]
        for before, item in zip([{}, *body["input"]], body["input"], strict=False):
            opens_turn = before.get("role") == "user" or "output" in before
            is_models = item.get("role") != "user" and "output" not in item
            if opens_turn and is_models and item.get("encrypted_content") not in self.signatures:
                return refusal("An item was provided without its required 'reasoning' item.")
            if item.get("role") == "assistant" and "phase" not in item:
                return refusal("The phase of an assistant message was dropped.")
        if kinds.count("function_call") != kinds.count("function_call_output"):
            return refusal("No tool output found for function call.")
        return None

    def broken_chat_rule(self, body):
        if "tools" not in body:
            return None
        return refusal(
            "Function tools with reasoning_effort are not supported for this model in "
            "/v1/chat/completions. To use function tools, use /v1/responses or set "
            "reasoning_effort to 'none'.",
            param="reasoning_effort",
        )

    def write(self, body, say, signature):
        if "messages" in body:
            return {"choices": [{"message": {"content": say.text}, "finish_reason": "stop"}]}
        thought = {"type": "reasoning", "id": f"rs-{signature}", "summary": []}
        if "reasoning.encrypted_content" in body.get("include", []):
            thought["encrypted_content"] = signature
        said = {
            "type": "message",
            "role": "assistant",
            "phase": "commentary" if say.calls else "final_answer",
            "content": [{"type": "output_text", "text": say.text, "annotations": []}],
        }
        calls = [
            {"type": "function_call", "call_id": f"{signature}-{n}", "name": name}
            | {"arguments": json.dumps(given)}
            for n, (name, given) in enumerate(say.calls)
        ]
        output = [thought, *[said] * bool(say.text), *calls]
        return {"status": "completed", "error": None, "output": output, "usage": USAGE}


class GptPro(Gpt):
    """Is served by the Responses API alone."""

    def broken_chat_rule(self, body):
        message = "This model is only supported in v1/responses and not in v1/chat/completions."
        return refusal(message, 404, param="model")


PROVIDERS = [Gpt, GptPro, Claude, Gemini, DeepSeek, OpenRouter]
