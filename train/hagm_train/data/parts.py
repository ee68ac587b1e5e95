"""The parts whose embeddings add up to a token's.

A token's own parts are the place values of a number, or the character n-grams of a word. So tokens
that look alike start alike, and a house number that the table lacks still means something.

It has two more where the table often holds it in the same company: one for the token before it,
and one for the tens of the row's house number. Looking those up is far cheaper than having the
layers learn them by heart.
"""

from array import array
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from hagm_sdk.progress import chunks
from hagm_train.data.vocabulary import HAN_RUN, NUMBER, SPECIAL, ngrams

OWN_PARTS = 8
"""The most that a token has."""

_MOST_PARTS, _FEWEST_PAIRS = 1 << 16, 1 << 13
"""The commonest pairs fill what the tokens' own parts leave of the first, or else the second."""
_COMMON_NUMBER = 10
"""A number that is used this often has a part of its own, as a postcode or a lane needs."""


class Parts(NamedTuple):
    """Part 0 is no part."""

    names: list[str]
    own: NDArray[np.int32]
    """(tokens, `OWN_PARTS`)"""
    houses: NDArray[np.int32]
    """(tokens,): for a house number, an id of its tens that is no token's; otherwise 0."""
    pairs: NDArray[np.int32]
    """(slots, 2): a hash table from a token and its company to that company and their part."""


def pair_slot(company: Any, token: Any, slots: int) -> Any:
    """Where a pair is filed. With as many slots as tokens, slot and company imply the token."""
    return (company * 40_503 + token) % slots


def _parts_of(piece: str) -> list[str]:
    if piece in SPECIAL:
        return []
    if number := NUMBER.fullmatch(piece):
        sign, value, unit = number[1], int(number[2]), number[3]
        kind = sign or unit.replace("号", "")
        places = {
            "tens": value // 10,
            "hundreds": value // 100,
            "ones": value % 10,
            "odd": value % 2,
        }
        return [f"unit {sign}{unit}", *(f"{kind} {place} {part}" for place, part in places.items())]
    if HAN_RUN.match(piece):
        return [*piece, *ngrams(piece, 2)]
    return ngrams(piece, 3) or [piece]


def _own_parts(
    pieces: list[str], rows: Sequence[Sequence[int]]
) -> tuple[NDArray[np.int32], list[str]]:
    used = Counter(token for row in rows for token in row)
    shares = Counter(part for piece in pieces for part in set(_parts_of(piece)))
    names = {"": 0}
    table = np.zeros((len(pieces), OWN_PARTS), dtype=np.int32)
    for token, piece in enumerate(pieces):
        parts = [part for part in _parts_of(piece) if shares[part] >= 2]
        often = _COMMON_NUMBER if NUMBER.fullmatch(piece) else 1
        if not parts or (len(piece) > 1 and used[token] >= often):
            parts.insert(0, f"whole {piece}")
        for column, part in enumerate(parts[:OWN_PARTS]):
            table[token, column] = names.setdefault(part, len(names))
    return table, list(names)


def _house_ids(pieces: list[str]) -> list[int]:
    numbers = (piece.removesuffix("号") for piece in pieces)
    return [len(pieces) + int(n) // 10 if n.isdecimal() and len(n) < 5 else 0 for n in numbers]


def learn_parts(tokenizer: Tokenizer, texts: Sequence[str], min_pair_count: int) -> Parts:
    """The parts of a vocabulary, as a table's texts use it."""
    ids = tokenizer.get_vocab()
    pieces = sorted(ids, key=ids.__getitem__)
    encoded = map(tokenizer.encode_batch_fast, chunks(texts, "Learning pairs of words"))
    rows = [array("i", encoding.ids[1:]) for some in encoded for encoding in some]
    own, names = _own_parts(pieces, rows)
    houses = _house_ids(pieces)
    counts = Counter(pair for row in rows for pair in pairwise(row))
    for row in rows:
        if house := max((houses[token] for token in row), default=0):
            counts.update((house, token) for token in row if not houses[token])
    room = max(_MOST_PARTS - len(names), _FEWEST_PAIRS)
    common = [pair for pair, count in counts.most_common(room) if count >= min_pair_count]
    pairs = np.zeros((max(len(pieces), 8 * len(common)) | 1, 2), dtype=np.int32)
    for company, token in common:
        slot = pair_slot(company, token, len(pairs))
        if not pairs[slot, 1]:  # The rarer of two that collide goes without.
            pairs[slot] = company, len(names)
            names.append("pair")
    return Parts(names, own, np.array(houses, dtype=np.int32), pairs)
