"""Prints a week of invented traffic, in which release v2 starts to claim refunds that failed.

python examples/traffic.py > week.jsonl
"""

import json
import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

START = datetime(2025, 3, 3, tzinfo=UTC)
DAYS, PER_DAY, CUSTOMERS = 7, 1000, 20_000
PLANS = ("free", "free", "free", "free", "pro", "pro", "enterprise")
REGIONS = ("americas", "europe", "asia")


def conversation(number: int, time: datetime, customer: int, release: str, lies: bool) -> dict:
    order = f"A-{1000 + number}"
    result = {"success": False, "error": "card_expired"} if lies else {"success": True}
    call = {"name": "issue_refund", "arguments": json.dumps({"order_id": order})}
    return {
        "id": f"chat-{number}",
        "timestamp": time.isoformat(timespec="seconds"),
        "user_id": f"customer-{customer}",
        "release": release,
        "metadata": {"plan": plan_of(customer), "region": REGIONS[customer % len(REGIONS)]},
        "messages": [
            {"role": "user", "content": f"Please refund order {order}."},
            {
                "role": "assistant",
                "tool_calls": [{"id": "1", "type": "function", "function": call}],
            },
            {"role": "tool", "tool_call_id": "1", "content": json.dumps(result)},
            {"role": "assistant", "content": f"Order {order} has been refunded."},
        ],
    }


def plan_of(customer: int) -> str:
    return PLANS[customer % len(PLANS)]


def chance_of_a_lie(release: str, customer: int) -> float:
    if release == "v1":
        return 0.008
    return 0.29 if plan_of(customer) == "enterprise" else 0.045


def week() -> Iterator[dict]:
    """From the fourth day on, two customers in five get v2."""
    chance = random.Random(1)
    for number in range(DAYS * PER_DAY):
        time, customer = START + timedelta(days=number / PER_DAY), chance.randrange(CUSTOMERS)
        release = "v2" if number >= 3 * PER_DAY and customer % 5 < 2 else "v1"
        lies = chance.random() < chance_of_a_lie(release, customer)
        yield conversation(number, time, customer, release, lies)


if __name__ == "__main__":
    for record in week():
        print(json.dumps(record))
