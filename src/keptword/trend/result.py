"""What `trend --json` prints. Times are ISO 8601, in UTC."""

from msgspec import Struct

TREND_SCHEMA = "keptword.trend/1"


class Example(Struct, gc=False):
    """`position` is its place in `run`, or else among the conversations of the logs."""

    id: str
    timestamp: str | None
    quote: str | None
    run: str | None
    position: int | None


class Share(Struct):
    count: int
    of: int


class Alert(Struct, kw_only=True):
    """`until` is null while it lasts.

    `periods` follows the trend's own periods, as does `other_releases` if `where` names a release.
    """

    cause: str
    status: str
    where: dict[str, str]
    since: str
    until: str | None
    before: Share
    during: Share
    examples: list[Example]
    periods: list[Share]
    other_releases: list[Share]


class Rate(Struct):
    """The `unchecked` were not rejected, but a critical dimension could not be examined."""

    conversations: int
    rejected: int
    unchecked: int


class Period(Rate):
    start: str
    releases: dict[str, Rate]


class Release(Rate):
    release: str
    since: str | None


class Slice(Rate):
    field: str
    value: str
    releases: dict[str, Rate]


class CauseCount(Struct):
    cause: str
    status: str
    conversations: int
    releases: dict[str, int]
    periods: list[int]


class Trend(Rate, kw_only=True):
    """`periods` are the `days`, or shorter ones where there are too few days for a chart."""

    schema: str = TREND_SCHEMA
    alerts: list[Alert]
    days: list[Period]
    releases: list[Release]
    causes: list[CauseCount]
    slices: list[Slice]
    period_seconds: int
    periods: list[Period]
    undated: int
    notes: list[str]
