"""Taking each text to the book, and those that it cannot settle to the network and the ranker."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, repeat, starmap, tee

from hagm_sdk.answering.alone import Unaided
from hagm_sdk.answering.answers import OF_DOORS, Answer, Outcome, answer_at
from hagm_sdk.answering.calibration import Calibration, Opinions
from hagm_sdk.answering.judge import Judge
from hagm_sdk.answering.verdicts import rank
from hagm_sdk.book.fast_lane import Settled
from hagm_sdk.book.reader import Reader, Text
from hagm_sdk.geometry.sphere import Point
from hagm_sdk.network.search import Network
from hagm_sdk.results import Reason
from hagm_sdk.text.characters import Folding

_RANKED_AT_ONCE = 128


def settle(reader: Reader, judge: Judge, text: str, near: Point | None) -> Settled | Reason | Text:
    """The place of a text that the book settles alone, or else the text with all its readings."""
    if settled := reader.fast_lane.find(text):
        return settled
    read = reader.read(text, near)
    if not (plain := read.plain()):
        read.widen()
        return read
    if plain.left and judge.is_elsewhere(read, plain):
        return Reason.OTHER_PLACE
    return plain.spot, plain.label


@dataclass(frozen=True)
class Resolver:
    """A network and a book that belong together."""

    network: Network
    reader: Reader | None
    calibration: Calibration
    fold: Folding
    whole_table: bool = True
    """Whether the book has all that the network knows, and not just what was added."""

    @cached_property
    def judge(self) -> Judge:
        """The judge of the book's readings."""
        assert self.reader
        return Judge(self.reader.book, self.calibration, self.fold)

    @cached_property
    def _unaided(self) -> Unaided:
        return Unaided(self.calibration.home, self.network.tokenizer.knows)

    def resolve(self, texts: Iterable[str], near: Iterable[Point | None] = ()) -> list[Outcome]:
        """The outcome of each normalized text, given the point that it is to lie near, if any."""
        if self.reader:
            return self._by_the_book(texts, chain(near, repeat(None)))
        asked, again = tee(texts)
        found = chain.from_iterable(starmap(self._unaided.outcomes, self.ask(filter(None, asked))))
        outcomes = iter(list(found))
        return [next(outcomes) if text else None for text in again]

    def ask(self, texts: Iterable[str]) -> Iterator[tuple[list[str], Opinions]]:
        """Some texts at a time, with what the network makes of them. They are drawn as it works."""
        asked, again = tee(texts)
        for guesses in self.network.guess_in_groups(asked):
            some = list(islice(again, len(guesses.points)))
            yield some, self.calibration.opinions(guesses, some)

    def settled(self, text: str, near: Point | None) -> Outcome | Text:
        """The outcome of a text that the book settles alone, or else its readings."""
        assert self.reader
        found = settle(self.reader, self.judge, text, near)
        if not isinstance(found, tuple):
            return found
        spot, label = found
        return answer_at(self.reader.book, spot, self.calibration.spot_radius_m(spot), label)

    def _by_the_book(self, texts: Iterable[str], near: Iterator[Point | None]) -> list[Outcome]:
        outcomes: list[Outcome] = []
        questions: deque[tuple[int, Text]] = deque()
        first_rows: dict[str, int] = {}
        repeats: dict[int, int] = {}

        def unsettled() -> Iterator[str]:
            for row, (text, point) in enumerate(zip(texts, near, strict=False)):
                outcomes.append(None)
                if not text:
                    continue
                if not point and first_rows.setdefault(text, row) != row:
                    repeats[row] = first_rows[text]
                elif isinstance(found := self.settled(text, point), Text):
                    questions.append((row, found))
                    yield text
                else:
                    outcomes[row] = found

        for some, opinions in self.ask(unsettled()):
            rows, read = zip(*[questions.popleft() for _ in some], strict=True)
            for row, outcome in zip(rows, self._ranked(read, opinions), strict=True):
                outcomes[row] = outcome
        for row, first_row in repeats.items():
            outcomes[row] = outcomes[first_row]
        return outcomes

    def _ranked(self, texts: Sequence[Text], opinions: Opinions) -> Iterator[Outcome]:
        for start in range(0, len(texts), _RANKED_AT_ONCE):
            some = texts[start : start + _RANKED_AT_ONCE]
            own = (
                opinions
                if len(some) == len(texts)
                else opinions.take(slice(start, start + len(some)))
            )
            outcomes = self.judge.outcomes(some, rank(self.judge.book, some, own, self.calibration))
            if self.whole_table:
                yield from outcomes
                continue
            alone = self._unaided.outcomes([text.normalized for text in some], own)
            for outcome, other in zip(outcomes, alone, strict=True):
                listed = isinstance(outcome, Answer) and outcome.source in OF_DOORS
                yield outcome if listed or not isinstance(other, Answer) else other
