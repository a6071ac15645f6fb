"""The words that the prose checks know: one TOML file for each language."""

from keptword.checks.languages.language import (
    BUILT_IN,
    Language,
    built_in,
    find_phrase,
    from_policy,
    phrases,
)

__all__ = ["BUILT_IN", "Language", "built_in", "find_phrase", "from_policy", "phrases"]
