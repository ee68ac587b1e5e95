"""One answer for a romanized text, from the answers to the Han texts that it may stand for."""

import math
from collections.abc import Sequence
from itertools import islice

from hagm_sdk.answering.answers import Answer, Outcome
from hagm_sdk.answering.resolver import Resolver
from hagm_sdk.geometry.sphere import Point
from hagm_sdk.results import Source
from hagm_sdk.text.characters import is_han

_GRADES = {Source.EXACT: 0, Source.INTERPOLATED: 0, Source.CROSSING: 0, Source.SIMILAR: 1}
"""A spelling with a worse grade than another is no rival to it."""


def spellings(resolver: Resolver, text: str) -> list[str]:
    """The texts that a normalized one stands for: itself, unless it is romanized Chinese."""
    reader = resolver.reader
    if not reader or not text or is_han(text) or not reader.book.romanized:
        return [text]
    if reader.read(text).street_words:  # The table has such text itself.
        return [text]
    return reader.book.romanized.spellings(text) or [text]


def resolve_spelt(
    resolver: Resolver, texts: Sequence[str], near: Sequence[Point | None]
) -> list[Outcome]:
    """`Resolver.resolve`, for texts of which some may be romanized."""
    spelt = [spellings(resolver, text) for text in texts]
    points = (point for own, point in zip(spelt, near, strict=True) for _ in own)
    outcomes = iter(resolver.resolve([text for own in spelt for text in own], points))
    return [one_of(list(islice(outcomes, len(own)))) for own in spelt]


def one_of(outcomes: list[Outcome]) -> Outcome:
    """The outcome of a text's spellings. Where two names sound alike, the radius reaches both."""
    answers = [outcome for outcome in outcomes if isinstance(outcome, Answer)]
    if len(answers) < 2:
        return answers[0] if answers else outcomes[0]
    best = min(
        answers, key=lambda a: (_GRADES.get(a.source, 2), a.source is not Source.EXACT, a.radius_m)
    )
    rivals = (a for a in answers if _GRADES.get(a.source, 2) == _GRADES.get(best.source, 2))
    return best._replace(radius_m=max(math.dist(best.point, a.point) + a.radius_m for a in rivals))
