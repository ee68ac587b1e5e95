"""addok's configuration file, which addok executes. The Redis socket comes by REDIS_SOCKET."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

from addok.config import default


def flag_housenumber(tokens: Iterable[Any]) -> Iterator[Any]:
    """As addok's own, but for numbers with a suffix too."""
    for token in tokens:
        if token.is_first and token[:1].isdigit():
            token.kind = "housenumber"
        yield token


QUERY_PROCESSORS_PYPATHS = []  # No limit on length: Chinese grows when it is spelt in letters.
SEARCH_RESULT_PROCESSORS_PYPATHS = list(default.SEARCH_RESULT_PROCESSORS_PYPATHS)
_WORDS = ["addok.helpers.text.tokenize", "addok.helpers.text.normalize"]

if os.environ["PEER_LANGUAGE"] == "fr":
    QUERY_PROCESSORS_PYPATHS = [
        "addok_france.extract_address",
        "addok_france.clean_query",
        "addok_france.remove_leading_zeros",
    ]
    PROCESSORS_PYPATHS: list[Any] = [
        *_WORDS,
        "addok_france.glue_ordinal",
        "addok_france.fold_ordinal",
        "addok_france.flag_housenumber",
        "addok.helpers.text.synonymize",
        "addok_fr.phonemicize",
    ]
    _labels = SEARCH_RESULT_PROCESSORS_PYPATHS.index("addok.helpers.results.make_labels")
    SEARCH_RESULT_PROCESSORS_PYPATHS[_labels] = "addok_france.make_labels"
else:
    PROCESSORS_PYPATHS = [*_WORDS, flag_housenumber]
