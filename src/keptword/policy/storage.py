"""Stores a loaded policy in a run, and restores it with no clock and no original file."""

import msgspec

from keptword.core.errors import RunError, schema_remedy
from keptword.policy.model import POLICY_SCHEMA, Policy


def store_policy(policy: Policy) -> bytes:
    """JSON that is the same for the same policy, wherever its file lay."""
    content = msgspec.to_builtins(msgspec.structs.replace(policy, code_allowed=False))
    return msgspec.json.format(msgspec.json.encode({"schema": POLICY_SCHEMA} | content)) + b"\n"


def restore_policy(data: bytes, *, allow_code: bool = False) -> Policy:
    """The policy that was stored.

    A run may come from anyone, so its custom checks are unchecked unless `allow_code`.
    """
    try:
        content = msgspec.json.decode(data, type=dict)
        if (found := content.get("schema")) != POLICY_SCHEMA:
            problem = f"the stored policy is {found}, not {POLICY_SCHEMA}"
            raise RunError(problem, remedy=schema_remedy(found, POLICY_SCHEMA))
        return msgspec.convert(content | {"code_allowed": allow_code}, Policy)
    except (msgspec.DecodeError, RecursionError) as error:
        raise RunError(f"the stored policy is damaged: {error}") from None
