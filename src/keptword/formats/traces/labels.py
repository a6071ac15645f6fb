"""What an application notes on its traces, such as the customer's plan or region."""

from keptword.core.words import name_words
from keptword.formats.values import Json

_FIELDS = ("case_id", "trial", "arm", "cluster_id", "slices")
_FRAMEWORK_PREFIXES = ("_", "ls_", "lc_", "langgraph_", "checkpoint_", "langsmith", "mlflow.")
_CREDENTIALS = frozenset(
    "key apikey token secret password authorization auth cookie credentials".split()
)
_ONE_OF_A_KIND = frozenset(
    "id uuid name email phone address url time timestamp date at user".split()
)
_LONGEST_LABEL = 200
_LONGEST_SLICE = 40


def label_fields(labels: Json) -> Json:
    """Optional fields, named as on a chat line. A label that many can share is also a slice."""
    kept = {
        key: value
        for key, value in labels.items()
        if isinstance(value, (str, int, float))
        and len(str(value)) <= _LONGEST_LABEL
        and key not in _FIELDS
        and not key.lower().startswith(_FRAMEWORK_PREFIXES)
        and _CREDENTIALS.isdisjoint(name_words(key))
    }
    slices = {key: value for key, value in kept.items() if _can_be_shared(key, value)}
    return {"metadata": kept, "slices": slices} | {k: labels[k] for k in _FIELDS if k in labels}


def _can_be_shared(key: str, value: object) -> bool:
    if not isinstance(value, str):
        return isinstance(value, bool)
    is_short = 0 < len(value) <= _LONGEST_SLICE and sum(map(str.isdigit, value)) < 4
    return is_short and "@" not in value and _ONE_OF_A_KIND.isdisjoint(name_words(key)[-1:])
