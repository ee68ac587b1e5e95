"""The compact model's vocabulary, learnt from the table.

A token is a whole word, a recurring run of Han characters, or a number with its unit (69巷), which
keeps sequences short.
"""

import re
from collections import Counter
from collections.abc import Iterable

from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers

from hagm_sdk.book.places import Places
from hagm_sdk.book.structure import Addresses, Role
from hagm_sdk.progress import tracked
from hagm_sdk.text.characters import HAN

SPECIAL = ["[PAD]", "[UNK]", "[CLS]"]
PAD_ID, UNKNOWN_ID, CLS_ID = range(3)

NUMBER = re.compile(r"(-?)(0|[1-9]\d{0,4})([号段巷弄邻栋幢米]?)")
HAN_RUN = re.compile(f"[{HAN}]+")
_WORD = re.compile(rf"[^\d\s,&/{HAN}-]+")
_LONGEST_HAN_PIECE = 5
_MOST_HUNDREDS = 150
_MOST_PIECES = 30_000
"""Of Han runs, and of words. These bound a country's vocabulary, and no city reaches them."""


def _numbers(texts: Iterable[str]) -> list[str]:
    """With each sign and unit, every number of each hundred that the table reaches."""
    seen = Counter(
        (sign, int(digits) // 100, unit)
        for text in texts
        for sign, digits, unit in NUMBER.findall(text)
    )
    blocks = {block for block, n in seen.most_common(_MOST_HUNDREDS) if n >= 3 or not block[0]}
    blocks |= {("", hundred, "") for hundred in range(10)} | {("-", 0, "")}
    return [
        f"{sign}{number}{unit}"
        for sign, hundred, unit in sorted(blocks)
        for number in range(100 * hundred, 100 * hundred + 100)
    ]


def _han_pieces(addresses: Addresses, min_count: int) -> list[str]:
    """Runs of characters that recur, none of which crosses from one element into the next."""
    named = Role.AREA, Role.STREET, Role.OTHER
    shapes = map(addresses.shapes.__getitem__, tracked(addresses.codes.tolist(), "Learning words"))
    elements = (part.text for shape in shapes for part in shape.parts if part.role in named)
    runs = (run for element in elements for run in HAN_RUN.findall(NUMBER.sub(" ", element)))
    merger = Tokenizer(models.BPE())
    trainer = trainers.BpeTrainer(
        vocab_size=_MOST_PIECES,
        min_frequency=min_count,
        max_token_length=_LONGEST_HAN_PIECE + 1,
        show_progress=False,
    )
    merger.train_from_iterator(runs, trainer)
    return sorted(merger.get_vocab())


def ngrams(piece: str, size: int) -> list[str]:
    """Every run of `size` characters."""
    return [piece[start : start + size] for start in range(len(piece) - size + 1)]


def _word_pieces(texts: Iterable[str]) -> list[str]:
    """The words, and the common fragments in which an unknown or mistyped word is spelt."""
    words = Counter(word for text in texts for word in _WORD.findall(text))
    fragments = Counter(gram for word in words for gram in ngrams(word, 3))
    letters = {letter for word in words for letter in word}
    common = {word for word, _ in words.most_common(_MOST_PIECES)}
    common |= {gram for gram, count in fragments.most_common(_MOST_PIECES // 3) if count >= 2}
    return sorted(common | letters)


def learn_tokenizer(table: Places, min_count: int) -> Tokenizer:
    """A tokenizer that spells a text in the fewest pieces."""
    texts, addresses = table.texts, table.addresses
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
