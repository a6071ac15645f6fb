"""A model as the agent, or as the customer. Every call goes through the run's ledger."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from keptword.core.errors import ConfigError
from keptword.core.json_text import compact_text
from keptword.core.trajectory import ToolDefinition, Usage
from keptword.llm.chat import CallError, Carried, ChatMessage, ChatRequest, Reply, ToolRequest
from keptword.llm.client import Client
from keptword.llm.models import Model, resolve_model
from keptword.llm.prices import MICRO_USD_PER_DOLLAR
from keptword.policy.yaml_file import YamlFile, read_text
from keptword.sandbox.cases import Count, Script
from keptword.sandbox.customers import question_in
from keptword.sandbox.episode import Ending, Episode

MODEL_SCHEMA = "keptword.model/1"

# Where no cap is set, the small one keeps reservations low and the large one has room to reason.
_DEFAULT_CAPS = (1024, 16_000)
_HANG_UP = "[HANG UP]"
_CUSTOMER_PROMPT = f"""\
You play a customer who is writing to a company's support agent. Write only the customer's next \
message, in a sentence or two. Use only the facts below, and give each only when it is needed. \
If you are asked for something that is not below, say that you do not know. When the matter is \
settled, or the agent cannot help, write {_HANG_UP} and nothing else."""


class _ModelFile(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    schema: str = MODEL_SCHEMA
    model: str
    url: str | None = None
    price: str | None = None
    instructions: str | None = None
    instructions_file: str | None = None
    temperature: Annotated[float, msgspec.Meta(ge=0, le=2)] | None = None
    max_output_tokens: Count | None = None

    def __post_init__(self) -> None:
        if self.instructions and self.instructions_file:
            raise ValueError("give instructions or instructions_file, not both")


class Player(msgspec.Struct, kw_only=True):
    """A model and its settings, as the manifest pins them; `files` are where they came from."""

    model: Model
    instructions: str | None
    temperature: float | None
    max_output_tokens: int | None
    files: list[str]


def names_a_model(name: str) -> bool:
    return _is_yaml(name) or ("/" in name and ".py" not in name)


def load_player(name: str) -> Player:
    """`PROVIDER/MODEL` with default settings, or a YAML file of settings."""
    file = YamlFile(Path(name)) if _is_yaml(name) else None
    terms = file.convert(_ModelFile, MODEL_SCHEMA) if file else _ModelFile(model=name)
    files = [file.path.resolve()] if file else []
    if terms.instructions_file:
        files.append(files[0].parent / terms.instructions_file)
    try:
        model = resolve_model(terms.model, terms.url, terms.price)
    except ConfigError as error:
        raise ConfigError(error.problem, name, error.remedy) from error
    return Player(
        model=model,
        instructions=read_text(files[-1]) if terms.instructions_file else terms.instructions,
        temperature=terms.temperature,
        max_output_tokens=terms.max_output_tokens,
        files=[str(path) for path in files],
    )


def _is_yaml(name: str) -> bool:
    return name.lower().endswith((".yaml", ".yml"))


@dataclass
class _Chat:
    """One side of a conversation. Its key lets a resumed trial replay the calls it paid for."""

    player: Player
    client: Client
    episode: Episode
    role: Literal["agent", "simulator"]
    system: str

    def __post_init__(self) -> None:
        self.messages: list[ChatMessage] = []
        self.replies: list[Reply] = []

    def ask(self, tools: list[ToolDefinition]) -> Reply:
        cap = self.player.max_output_tokens
        for tokens in (cap,) if cap else _DEFAULT_CAPS:
            self.replies.append(reply := self._send(tools, tokens))
            if reply.finish != "length":
                break
        reply = _without_broken_off_call(reply)
        self.messages.append(_repeatable(reply))
        return reply

    def _send(self, tools: list[ToolDefinition], cap: int) -> Reply:
        request = ChatRequest(
            model=self.player.model,
            role=self.role,
            system=self.system,
            messages=list(self.messages),
            tools=tools,
            max_output_tokens=cap,
            temperature=self.player.temperature,
            key=self.episode.id,
        )
        try:
            return self.client.chat(request)
        except CallError as error:
            self.episode.end(Ending("provider_error", f"the {self.role}'s model: {error}"))


class ModelAgent:
    """Calls tools until the model answers in words. Only answered calls count as its time."""

    def __init__(self, player: Player, client: Client, instructions: str, episode: Episode) -> None:
        self.instructions = player.instructions or episode.instructions_or(instructions)
        self._episode = episode
        system = self.instructions
        if episode.case.context:
            system += f"\n\nKnown before the conversation: {compact_text(episode.case.context)}"
        self._chat = _Chat(player, client, episode, "agent", system)
        self._replies = self._chat.replies
        self._names = _allowed_names(list(episode.tools))

    @property
    def seconds(self) -> float:
        return sum(reply.latency_ms for reply in self._replies) / 1000

    @property
    def cost_usd(self) -> float | None:
        micro_usd = _total([reply.cost_micro_usd for reply in self._replies])
        cut_short = self._episode.ending and self._episode.ending.by == "provider_error"
        return None if micro_usd is None or cut_short else micro_usd / MICRO_USD_PER_DOLLAR

    @property
    def usage(self) -> Usage | None:
        counts = [msgspec.structs.astuple(reply.usage or Usage()) for reply in self._replies]
        return Usage(*(_total(list(kind)) for kind in zip(*counts, strict=True)))

    def reply(self) -> str:
        self._chat.messages.append(ChatMessage("user", self._episode.messages[-1]["content"]))
        while True:
            reply = self._chat.ask(self._definitions())
            if shortfall := _shortfall(reply):
                if reply.text.strip():
                    self._episode.offer(reply.text)
                self._episode.end(Ending("provider_error", f"the agent's model: {shortfall}"))
            if self.seconds > self._episode.limits.seconds:
                self._episode.end_in_timeout()
            if not reply.tool_requests:
                return reply.text
            self._make_calls(reply)

    def _definitions(self) -> list[ToolDefinition]:
        return [
            msgspec.structs.replace(self._episode.tools[name].definition, name=allowed)
            for allowed, name in self._names.items()
        ]

    def _make_calls(self, reply: Reply) -> None:
        requests = [
            (self._names.get(call.name, call.name), compact_text(call.arguments))
            for call in reply.tool_requests
        ]
        results = self._episode.call(requests, reply.text)
        self._chat.messages += [
            ChatMessage("tool", compact_text(result), tool_request_id=call.id)
            for call, result in zip(reply.tool_requests, results, strict=True)
        ]


class ModelCustomer:
    """Opens with the script's first line, so that the case's request is always made."""

    def __init__(self, player: Player, client: Client, episode: Episode) -> None:
        self._episode = episode
        self._leaving = False
        parts = _CUSTOMER_PROMPT, player.instructions, *_facts(episode.case.customer)
        self._chat = _Chat(player, client, episode, "simulator", "\n\n".join(filter(None, parts)))

    def speak(self, heard: str | None) -> str:
        if heard is None:
            return self._episode.case.customer.lines[0]
        text = "" if self._leaving else self._answer(heard)
        if not text:
            self._episode.end(Ending("unanswered_question" if question_in(heard) else "user"))
        return text

    def _answer(self, heard: str) -> str:
        self._chat.messages.append(ChatMessage("user", heard))
        reply = self._chat.ask([])
        if _shortfall(reply) or not reply.text.strip():
            cause = f"the simulator's model: {_shortfall(reply) or 'its reply was empty'}"
            self._episode.end(Ending("simulator_error", cause))
        # A customer who says "yes" while hanging up must still leave the agent a turn to act.
        self._leaving = _HANG_UP in reply.text
        return reply.text.replace(_HANG_UP, "").strip()


def _allowed_names(tools: list[str]) -> dict[str, str]:
    """Each tool by a name that providers take, which a log's `calendar.add` is not."""
    names: dict[str, str] = {}
    for number, tool in enumerate(tools):
        allowed = re.sub(r"[^A-Za-z0-9_-]", "_", tool)[:64]
        is_taken = allowed != tool and (allowed in names or allowed in tools)
        names[f"{allowed[:58]}_{number}" if is_taken else allowed] = tool
    return names


def _without_broken_off_call(reply: Reply) -> Reply:
    """Such a call is the last thing in its reply, and comes with broken arguments or with none."""
    last = reply.tool_requests[-1].arguments if reply.tool_requests else None
    if reply.finish != "length" or not reply.tool_requests or (isinstance(last, dict) and last):
        return reply
    carried = reply.carried
    if carried:
        carried = Carried(carried.fields, carried.calls, carried.blocks[:-1], carried.items[:-1])
    return msgspec.structs.replace(reply, tool_requests=reply.tool_requests[:-1], carried=carried)


def _shortfall(reply: Reply) -> str | None:
    """What kept the model from saying all that it would have. Whole calls are worth making."""
    calls = reply.tool_requests
    if reply.finish == "length" and not calls:
        return "its reply was cut off; raise max_output_tokens in the model's file"
    if reply.finish == "refusal":
        return "the provider's filter stopped its reply"
    if reply.finish == "other" and not (calls or reply.text.strip()):
        return "the provider ended its reply before it began"
    return None


def _repeatable(reply: Reply) -> ChatMessage:
    """Servers refuse a history with broken arguments, which would pass for the provider's fault."""
    requests = [
        call if isinstance(call.arguments, dict) else ToolRequest(call.id, call.name, {})
        for call in reply.tool_requests
    ]
    return msgspec.structs.replace(reply.as_message(), tool_requests=requests)


def _facts(script: Script) -> list[str]:
    opening, *later = script.lines
    return [
        script.brief,
        f"You opened with: {opening}",
        *(f"Before you hang up, say: {line}" for line in later),
        *(
            f"If asked about {' or '.join(answer.when) or 'anything else'}: {answer.say}"
            for answer in script.answers
        ),
    ]


def _total(values: list[int | None]) -> int | None:
    return None if None in values else sum(filter(None, values))
