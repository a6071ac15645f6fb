"""The list of what has been labelled, newest first and a page at a time."""

from typing import Annotated

from msgspec import Meta, Struct

from keptword.runs.labels import Label, LabelStore, person

_LABELS_AT_ONCE = 100


class ListQuery(Struct):
    by: str = ""
    page: Annotated[int, Meta(ge=1)] = 1


class Listing(Struct):
    """`disputed` holds the positions on which reviewers have no majority."""

    labels: list[Label]
    total: int
    has_more: bool
    reviewers: list[str]
    disputed: set[int]


def list_labels(store: LabelStore, query: ListQuery) -> Listing:
    labels = [label for group in store.current().values() for label in group]
    labels = sorted(labels, key=lambda label: label.time)[::-1]
    reviewers = {person(label.reviewer): label.reviewer for label in labels}
    if query.by:
        labels = [label for label in labels if person(label.reviewer) == person(query.by)]
    end = query.page * _LABELS_AT_ONCE
    return Listing(
        labels=labels[end - _LABELS_AT_ONCE : end],
        total=len(labels),
        has_more=end < len(labels),
        reviewers=[name for _, name in sorted(reviewers.items())],
        disputed={position for position, found in store.resolved().items() if found.waiting},
    )
