"""The street names that a text comes near, among a few made-up ones."""

import pytest

from hagm_sdk.book import hints
from hagm_sdk.book.hints import HintedNames, Hints
from hagm_sdk.book.names import StreetNames

NAMES = ["calle del sauce alto", "calle del sauce pintado", "calle de la torre 7", "calle del olmo"]
NAMES += [f"calle del {one}{other}" for one in "bdfgjklmnr" for other in ("ux", "ixo", "aze")]


@pytest.fixture
def hinted():
    return HintedNames(StreetNames(StreetNames.build(NAMES)))


def named(hinted, text):
    return {NAMES[mention.name] for mention in hinted.of(text.split(), 0)}


def test_a_name_that_lacks_a_rare_word_yields_to_a_close_one(hinted):
    assert {NAMES[0], NAMES[1]} <= named(hinted, "calle sauce 3")
    assert NAMES[0] in named(hinted, "calle sauce alto 3")
    assert NAMES[1] not in named(hinted, "calle sauce alto 3")


def test_it_stays_if_that_word_may_be_shortened(hinted):
    assert {NAMES[0], NAMES[1]} <= named(hinted, "calle sauce alto p 3")


def test_doors_share_their_hints_unless_a_name_has_the_number(hinted):
    names = StreetNames(StreetNames.build(NAMES))
    for words in (["calle", "tore", "5"], ["calle", "tore", "6"], ["calle", "tore", "7"], []):
        assert hinted.of(words, 0) == Hints(names, words, 0).mentions()
    assert len(hinted) == 3


def test_only_so_many_texts_are_remembered(hinted, monkeypatch):
    monkeypatch.setattr(hints, "_REMEMBERED_TEXTS", 4)
    for name in NAMES:
        named(hinted, name)
    assert 0 < len(hinted) <= 4
