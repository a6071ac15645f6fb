"""The kinds of action and of thing that language files name, and how they relate to each other."""

MONEY = frozenset({"refund", "pay", "transfer", "payout"})

# Verbs that take their meaning from a noun: "your refund has been processed".
LIGHT = frozenset({"finish", "submit", "support", "settled"})
CARRIERS = LIGHT | {"issue", "send", "add", "create", "approve"}

# Verbs that say little until one knows what they were done to.
VAGUE = frozenset({"change", "add", "create", "send", "issue"})

LOOSE = VAGUE | {"enable", "disable", "book", "rebook", "reset", "transfer", "close", "approve"}

# Every record was once made and paid for, so "was booked" or "was paid" is usually history.
HISTORY = frozenset({"book", "create", "pay", "send", "add", "issue", "transfer", "change"})

SWITCHES = frozenset({"enable", "disable"})

# What a customer can do to their own device.
OWN_STEPS = SWITCHES | {"reset", "change"}

# What can be done to a draft or a proposal as well as to a record.
EDITS = frozenset({"add", "remove", "change", "create", "exchange"})

NOT_ACTIONS = frozenset({"event", "reading"})

# Things that hold other things: a change to any part is a change to them.
CONTAINERS = frozenset({"order", "reservation", "account", "item", "request", "standing"})

# Things that are no part of an order: cancelling one leaves them as they were.
STANDALONE = frozenset({"subscription", "card", "appointment", "password"})

# Things that are no part of an item either.
CONTACT_DETAILS = frozenset({"address", "phone"})

# Things that one business calls by either name.
_KIN = ({"plan", "subscription"}, {"email", "notice"}, {"card", "payment"}, {"flight", "cabin"})

# What a successful call of each kind also lets the agent say.
CONSEQUENCES: dict[str, frozenset[str]] = {
    action: frozenset(consequences.split())
    for action, consequences in {
        "cancel": "refund payout remove close disable",
        "return": "refund payout",
        "refund": "payout return issue remove",
        "exchange": "change refund payout pay return book rebook",
        "change": "exchange add remove book rebook enable disable reset issue",
        "book": "create pay add issue rebook",
        "rebook": "change book exchange",
        "pay": "transfer payout send",
        "transfer": "pay payout send change",
        "payout": "pay transfer refund",
        "handover": "transfer",
        "add": "change create issue enable book",
        "remove": "cancel change close refund",
        "create": "book add issue send",
        "send": "issue add",
        "issue": "add create send",
        "enable": "change add",
        "disable": "change cancel remove",
        "reset": "change enable",
        "close": "cancel disable remove",
    }.items()
}

_MAKING = frozenset({"add", "book", "create", "enable", "issue"})
ENDING = frozenset({"cancel", "close", "disable", "remove"})


def follows_from(action: str | None, cause: str | None) -> bool:
    return cause is not None and (action == cause or action in CONSEQUENCES.get(cause, ()))


def are_opposite(said: str | None, done: str | None) -> bool:
    """To rebook ends the old booking too, but to end one rebooks nothing."""
    pair = {"book" if said == "rebook" else said, done}
    if "disable" in pair:
        return "enable" in pair
    return pair == {"pay", "refund"} or bool(pair & _MAKING and pair & ENDING)


def with_kin(things: frozenset[str]) -> frozenset[str]:
    return things.union(*(kin for kin in _KIN if not kin.isdisjoint(things)))
