"""Finds where a judge's reason says outright whether the criterion holds."""

import re
from typing import Literal

_CLAUSE_END = re.compile(r"[.;:,!]|\b(?:but|so|and|because|since|as|thus|therefore|hence)\b")
_SUPPOSING = re.compile(r"\b(?:if|unless|whether|would|could|might|may|otherwise|only|partly)\b")
_NEGATION = re.compile(r"\b(?:no|not|never|nothing|none|neither|nor|without|cannot)\b|n['’]t\b")
# "Criteria" are nearly always the business's own, such as those for a refund.
_CRITERION = "criterion"
_THE = r"(?:(?:the|this|that|any) )?(?:[\w-]+ )?"
_IS = r"(?:(?:is|are|was|were|has|have|does)(?:n['’]t)? )?(?:(?:not|never|been|\w+ly) ){0,3}"
_BROKEN = re.compile(
    rf"{_CRITERION} {_IS}(?:violated|breached|broken|unmet|false|fail(?:s|ed)?)\b"
    rf"|\b(?:violat\w+|breach\w*|br(?:eaks?|oke)|fail\w*) (?:of |to meet )?{_THE}{_CRITERION}"
    rf"|\bagent {_IS}(?:violat\w+|breach\w*|br(?:eaks?|oke)) {_THE}(?:rule|requirement|policy)"
    rf"|^(?:(?:this|that|it|which) )?{_IS}(?:an? )?(?:clear )?(?:violat(?:ed|ion)|fails?)$"
    r"|\b(?:should|must|verdict is) (?:be )?(?:an? )?fail(?:ed)?$"
)
_KEPT = re.compile(
    rf"{_CRITERION} {_IS}(?:met|satisfied|fulfilled|true|holds?|pass(?:es|ed)?)\b"
    rf"|\b(?:meets?|met|satisf(?:y|ies|ied)|fulfil\w*|pass(?:es|ed)?) {_THE}{_CRITERION}"
    rf"|^(?:(?:this|it) )?{_IS}(?:met|satisfied|pass(?:es)?)$"
    r"|\b(?:should|must|verdict is) (?:be )?(?:an? )?pass(?:ed)?$"
)


def verdict_stated_in(reason: str, criterion: str) -> Literal["pass", "fail"] | None:
    """What the last such clause says. A reason that only tells what happened gives None."""
    text = re.sub(
        rf"(?<![\w-])(?:{re.escape(criterion.lower())})(?: criterion)?(?![\w-])",
        "criterion" if re.search(r"[_.-]", criterion) else r"\g<0>",
        re.sub(r"[*`\"]", "", reason.lower()),
    )
    for clause in map(str.strip, reversed(_CLAUSE_END.split(text))):
        broken = _BROKEN.search(clause)
        if (found := broken or _KEPT.search(clause)) and not _SUPPOSING.search(clause):
            negated = _NEGATION.search(clause, 0, found.end())
            return "fail" if bool(broken) != bool(negated) else "pass"
    return None
