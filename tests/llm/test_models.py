import pytest

from keptword.core.errors import ConfigError
from keptword.core.trajectory import Usage
from keptword.llm.models import resolve_model
from keptword.llm.prices import format_dollars, parse_dollars, parse_price

LOCAL = "http://127.0.0.1:8080/v1"


@pytest.fixture(autouse=True)
def _plain_environment(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"):
        monkeypatch.delenv(name, raising=False)


def test_a_listed_price_has_its_tiers_and_names_the_entry_that_matched():
    price = resolve_model("anthropic/claude-sonnet-4-5-20250929").price
    assert price.source == "genai-prices anthropic/claude-sonnet-4-5"
    assert price.cost(Usage(1000, 100, 1000, 0)) == 3000 + 1500 + 300
    assert price.cost(Usage(300_000, 0)) == 6 * 300_000
    assert price.worst_case(1000, 100) == 3750 + 1500


def test_another_server_does_not_inherit_a_providers_price():
    assert resolve_model("openai/gpt-4o", LOCAL).price is None


def test_only_a_providers_own_server_needs_a_key(monkeypatch):
    with pytest.raises(ConfigError, match="OPENAI_API_KEY"):
        resolve_model("openai/any", price="1,1").read_key()
    monkeypatch.setenv("OPENAI_BASE_URL", LOCAL)
    assert resolve_model("openai/any", price="1,1").read_key() is None


@pytest.mark.parametrize(
    ("spec", "url", "price"),
    [
        ("gpt-4o", LOCAL, None),
        ("openai/", LOCAL, None),
        ("openai/m", "127.0.0.1:8080", None),
        ("openai/m", "http://127.0.0.1:port", None),
        ("openai/m", "http://me:hunter2@127.0.0.1/v1", None),
        ("openai/m", f"{LOCAL}?key=hunter2", None),
        *[("openai/m", LOCAL, price) for price in ("1", "1,2,3", "-1,2", "nan,1", "1,1e99", "")],
    ],
)
def test_a_wrong_model_url_or_price_is_refused_without_repeating_a_password(spec, url, price):
    with pytest.raises(ConfigError) as raised:
        resolve_model(spec, url, price)
    assert "hunter2" not in str(raised.value)


def test_costs_round_up_and_budgets_down():
    assert parse_price("0.15,0.60").cost(Usage(1, 1)) == 1
    assert parse_dollars("$0.0000019", "--budget") == 1
    assert [format_dollars(n) for n in (0, 360, 1_500_000)] == ["$0.00", "$0.00036", "$1.50"]


def test_a_fee_for_each_request_is_reserved_and_booked():
    price = resolve_model("openai/sonar", "https://api.perplexity.ai").price
    assert price.request_fee_micro_usd > 1000
    assert price.cost(Usage(10, 10)) == price.worst_case(10, 10) == price.request_fee_micro_usd + 20


def test_a_price_with_a_part_that_usage_does_not_count_is_unknown():
    assert resolve_model("openai/sonar-deep-research", "https://api.perplexity.ai").price is None
