"""The compact model's vocabulary, learnt from the table.

A token is a whole word, a recurring run of Han characters, or a number with its unit (69巷), which
keeps sequences short. Its embedding is the sum of the embeddings of its *parts*: the place values
of a number, or the character n-grams of a word. So tokens that look alike start alike, and a house
number that the table lacks still means something.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers

from hagm_sdk.text.characters import HAN
from hagm_sdk.text.parse import Address, areas

SPECIAL = ["[PAD]", "[UNK]", "[CLS]"]
PAD_ID, UNKNOWN_ID, CLS_ID = range(3)
PARTS = 8
"""The most parts that a token has."""

_NUMBER = re.compile(r"(-?)(0|[1-9]\d{0,4})([号段巷弄邻栋幢米]?)")
_HAN_RUN = re.compile(f"[{HAN}]+")
_WORD = re.compile(rf"[^\d\s,&/{HAN}-]+")
_LONGEST_HAN_PIECE = 5


def _numbers(texts: Iterable[str]) -> list[str]:
    """With each sign and unit, every number of each hundred that the table reaches."""
    seen = Counter(
        (sign, int(digits) // 100, unit)
        for text in texts
        for sign, digits, unit in _NUMBER.findall(text)
    )
    blocks = {block for block, count in seen.items() if count >= 3 or not block[0]}
    blocks |= {("", hundred, "") for hundred in range(10)} | {("-", 0, "")}
    return [
        f"{sign}{number}{unit}"
        for sign, hundred, unit in sorted(blocks)
        for number in range(100 * hundred, 100 * hundred + 100)
    ]


def _han_pieces(addresses: Sequence[Address], min_count: int) -> list[str]:
    """Runs of characters that recur, none of which crosses from one element into the next."""
    elements = (
        element
        for address in addresses
        if address.han
        for element in (*areas(address.before), address.street, address.after)
    )
    runs = [run for element in elements for run in _HAN_RUN.findall(_NUMBER.sub(" ", element))]
    merger = Tokenizer(models.BPE())
    trainer = trainers.BpeTrainer(
        vocab_size=30_000,
        min_frequency=min_count,
        max_token_length=_LONGEST_HAN_PIECE + 1,
        show_progress=False,
    )
    merger.train_from_iterator(runs, trainer)
    return sorted(merger.get_vocab())


def _ngrams(piece: str, size: int) -> list[str]:
    return [piece[start : start + size] for start in range(len(piece) - size + 1)]


def _word_pieces(texts: Iterable[str]) -> list[str]:
    """Every word, and the common fragments in which an unknown or mistyped word is spelt."""
    words = {word for text in texts for word in _WORD.findall(text)}
    fragments = Counter(gram for word in words for gram in _ngrams(word, 3))
    letters = {letter for word in words for letter in word}
    return sorted(words | letters | {gram for gram, count in fragments.items() if count >= 2})


def learn_tokenizer(addresses: Sequence[Address], min_count: int) -> Tokenizer:
    """A tokenizer that spells a text in the fewest pieces."""
    texts = list(map(str, addresses))
    pieces = [*SPECIAL, *",&/-", *_numbers(texts), *_word_pieces(texts)]
    pieces += _han_pieces(addresses, min_count)
    # Among spellings of equal count, the one with the longest piece wins: 1234|号, not 1|234号.
    scored = [(piece, -1 + 1e-3 * len(piece.rstrip("号")) ** 2) for piece in dict.fromkeys(pieces)]
    tokenizer = Tokenizer(
        models.Unigram([(p, round(min(s, -0.5), 3)) for p, s in scored], UNKNOWN_ID)
    )
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.post_processor = processors.TemplateProcessing(
        single="[CLS] $A", special_tokens=[("[CLS]", CLS_ID)]
    )
    return tokenizer


def _parts_of(piece: str) -> list[str]:
    if piece in SPECIAL:
        return []
    if number := _NUMBER.fullmatch(piece):
        sign, value, unit = number[1], int(number[2]), number[3]
        kind = sign or unit.replace("号", "")
        places = {
            "tens": value // 10,
            "hundreds": value // 100,
            "ones": value % 10,
            "odd": value % 2,
        }
        return [f"unit {sign}{unit}", *(f"{kind} {place} {part}" for place, part in places.items())]
    if _HAN_RUN.match(piece):
        return [*piece, *_ngrams(piece, 2)]
    return _ngrams(piece, 3) or [piece]


def part_table(tokenizer: Tokenizer, texts: Sequence[str]) -> tuple[NDArray[np.int32], list[str]]:
    """The parts (tokens, `PARTS`) of each token, padded with 0, and the name of each part."""
    used = Counter(
        token for encoding in tokenizer.encode_batch_fast(texts) for token in encoding.ids
    )
    pieces = [tokenizer.id_to_token(token) for token in range(tokenizer.get_vocab_size())]
    shares = Counter(part for piece in pieces for part in set(_parts_of(piece)))
    names = {"": 0}
    table = np.zeros((len(pieces), PARTS), dtype=np.int32)
    for token, piece in enumerate(pieces):
        parts = [part for part in _parts_of(piece) if shares[part] >= 2]
        if not parts or (len(piece) > 1 and used[token] >= (10 if _NUMBER.fullmatch(piece) else 1)):
            parts.insert(0, f"whole {piece}")
        for column, part in enumerate(parts[:PARTS]):
            table[token, column] = names.setdefault(part, len(names))
    return table, list(names)
