"""Opens a policy for use, with the validation that its loader's floor cannot do."""

import os
from pathlib import Path

from keptword.core.errors import ConfigError
from keptword.policy.model import Policy


def open_policy(path: str | os.PathLike[str] | None) -> Policy:
    """Load a policy, and refuse a faulty language file now, not in the middle of a run."""
    if path is None:
        return Policy()
    from keptword.checks.languages.validation import validate_language
    from keptword.policy.loading import load_policy

    policy = load_policy(os.fspath(path))
    for name, data in zip(policy.languages, policy.language_data, strict=True):
        try:
            validate_language(data)
        except ConfigError as error:
            where = str(Path(path).parent / name)
            raise ConfigError(error.problem, where, error.remedy) from None
    return policy
