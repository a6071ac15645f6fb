import pytest

from keptword.checks.languages import BUILT_IN, built_in
from keptword.checks.languages.validation import validate_language
from keptword.core.errors import ConfigError

SMALLEST = {"code": "xx", "common": "foo", "markers": {"done": "bar"}, "actions": {}}


@pytest.mark.parametrize("code", BUILT_IN)
def test_a_built_in_language_is_a_valid_example_to_copy(code):
    assert validate_language(built_in(code).data) is None


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"code": "xx"}, "has no common"),
        (SMALLEST | {"markers": {"negaton": "no"}}, "unknown key markers.negaton. Use negation"),
        (SMALLEST | {"actions": {"cancel": {"verbs": ["a"]}}}, "one comma-separated string"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(data, message):
    with pytest.raises(ConfigError, match=message):
        validate_language(data)


def test_a_key_of_the_first_release_is_still_known():
    assert validate_language(SMALLEST | {"markers": {"proposing": "shall i"}}) is None
