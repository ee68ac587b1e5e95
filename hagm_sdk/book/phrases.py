"""Runs of tokens that stand for something, found wherever they are in a text."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from hagm_sdk.book.columns import Columns, Index, Memo, look_up


def span(start: int, stop: int) -> int:
    """The bits of some successive tokens."""
    return (1 << stop) - (1 << start)


class Phrases:
    """From the tokens of a phrase, however they are spaced, to its values."""

    def __init__(self, columns: Columns) -> None:
        self._index = Memo(look_up(columns), 1 << 16)

    @staticmethod
    def build(phrases: Iterable[tuple[Sequence[str], int]]) -> Columns:
        """The columns of some phrases and their values. What only starts a phrase gets -1."""
        return Index.build(
            (key, value if size == len(words) else -1)
            for words, value in phrases
            for size, key in enumerate(accumulate(words), 1)
        )

    def starts(self, word: str) -> bool:
        """Whether some phrase starts with a word."""
        return bool(self._index[word])

    def values(self, words: list[str]) -> list[int]:
        """Those of the phrase that is all of some words."""
        return [value for value in self._index["".join(words)] if value >= 0]

    def at(self, words: list[str], start: int) -> Iterator[tuple[int, Sequence[int]]]:
        """The stop and the values of each phrase that starts at one of some words."""
        key = ""
        for stop in range(start + 1, len(words) + 1):
            key += words[stop - 1]
            values = self._index[key]
            if values and values[-1] >= 0:
                yield stop, values[values[0] < 0 :]
            if not values or values[0] >= 0:
                return

    def find(self, words: list[str]) -> list[tuple[int, int, Sequence[int]]]:
        """The start, the stop and the values of each phrase among some words."""
        index, found, count = self._index, [], len(words)
        for start, key in enumerate(words):  # As `at`, whose calls would double the time.
            stop = start + 1
            while values := index[key]:
                if values[-1] >= 0:
                    found.append((start, stop, values[values[0] < 0 :]))
                if values[0] >= 0 or stop == count:
                    break
                key += words[stop]
                stop += 1
        return found
