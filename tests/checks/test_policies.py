import pytest

from keptword.core.errors import ConfigError
from support.conversations import agent, call, user
from support.policies import policy, verdicts

CONFIRM = "languages: [it.toml]\nrules: [{id: r, tools: writes, confirmed: true}]"
ITALIAN = """
    code = "it"
    common = "il, tuo, che, ordine, vuoi"
    [markers]
    [actions.cancel]
    verbs = "annulli"
"""
AGREEMENT = """
    [confirmation]
    offers = "vuoi che"
    go_ahead = "sì"
"""


@pytest.mark.parametrize(
    ("words", "answer", "expected"),
    [(AGREEMENT, "Sì.", []), (AGREEMENT, "Forse.", ["fail"]), ("", "Sì.", ["unchecked"])],
)
def test_a_language_file_beside_the_policy(words, answer, expected):
    loaded = policy(CONFIRM, {"it.toml": ITALIAN + words})
    steps = agent("Vuoi che annulli il tuo ordine?"), user(answer), call("cancel_order")
    assert verdicts(loaded, "r", *steps) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [("code =", r"it\.toml is not valid TOML"), ('code = "it"', r"it\.toml: .* has no common")],
)
def test_a_faulty_language_file_is_refused_by_name(content, message):
    with pytest.raises(ConfigError, match=message):
        policy(CONFIRM, {"it.toml": content})
