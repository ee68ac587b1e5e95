"""From a text to its readings: the places of the book that it may name, each with its evidence."""

import math
from collections.abc import Iterator
from functools import reduce
from itertools import combinations, product
from operator import or_

import numpy as np

from hagm_sdk.book.address_book import AddressBook
from hagm_sdk.book.fast_lane import (
    LOST_SLACK_M,
    SURE_SLACK_M,
    FastLane,
    well_placed,
)
from hagm_sdk.book.hints import HintedNames
from hagm_sdk.book.localities import Localities
from hagm_sdk.book.names import Mention
from hagm_sdk.book.numbers import door_numbers, leaves_the_area, number_evidence
from hagm_sdk.book.paths import Path, paths
from hagm_sdk.book.phrases import span
from hagm_sdk.book.ways import Spot
from hagm_sdk.book.weighing import Evidence, Reading, Scales
from hagm_sdk.geometry.sphere import Inside, Point, length
from hagm_sdk.results import Source
from hagm_sdk.text.language import CROSSING_WORDS
from hagm_sdk.text.tokens import Tokens, is_character, is_number, respelt

_MOST_MENTIONS = 6
_MOST_NAMESAKES, _EVERY_NAMESAKE = 64, 1000
"""So many streets of one name are read for an answer, and so many to list them all."""
_LEFT_OVER = frozenset(["left_names", "left_numbers"])
"""What may be a part of a longer name."""
_MOST_CROSSED = 4


class Reader:
    """Reads texts by one book."""

    def __init__(self, book: AddressBook) -> None:
        self.book, self.localities = book, Localities(book)
        self.fast_lane = FastLane(book, self.localities)
        self.hinted = HintedNames(book.names)

    def read(
        self,
        text: str,
        near: Point | None = None,
        inside: Inside | None = None,
        every: bool = False,
    ) -> "Text":
        """A text, ready to give its readings. Namesakes `near` or `inside` come first."""
        return Text(self, text, near, inside, _EVERY_NAMESAKE if every else _MOST_NAMESAKES)


class Text:
    """One text, as one book reads it. `readings` grows from the plain ones to the far-fetched."""

    def __init__(
        self, reader: Reader, text: str, near: Point | None, inside: Inside | None, namesakes: int
    ) -> None:
        book, localities, self._hinted = reader.book, reader.localities, reader.hinted
        self._book, self.normalized, self.near, self._inside = book, text, near, inside
        self.namesakes, self.cut_short = namesakes, False
        """The most streets of one name that are read, and whether there were more."""
        self.tokens = tokens = respelt(text)
        self._lean = book.free_text and is_character(tokens.words[0])
        """Rows of like text do the work of far-fetched readings, at a tenth of their cost."""
        self._all = span(0, len(tokens.words))
        self.localities = localities.own(tokens)
        self._mentions = book.names.spelt_out(tokens)
        known = sum(locality.used for locality in self.localities)
        known |= self._mentions[0].used if self._mentions else 0
        rest = (word for at, word in enumerate(tokens.words) if not known >> at & 1)
        if not all(is_number(word) or word in book.ways.door_marks for word in rest):
            self.localities = localities.with_towns(tokens, self.localities)
        self._weigh = Scales(book, tokens, self.localities).reading
        self._mentions = _outermost(self._mentions)[: _MOST_MENTIONS // (1 + self._lean)]
        self._numbers = [at for at, word in enumerate(tokens.words) if is_number(word)]
        self._lower = 0
        """The numbers that follow a lane's to a listed door, such as the 4 and the 1 of 2-4-1."""
        self.readings = [*self._doors(self._mentions), *self._crossings(self._mentions)]

    def plain(self) -> Reading | None:
        """The reading that leaves no doubt, if there is one."""
        plain = [reading for reading in self.readings if self._is_plain(reading)]
        if len(plain) != 1:
            return None
        if plain[0].spot.source is Source.EXACT:
            return plain[0]
        return None if any(r.spot.source is Source.EXACT for r in self.readings) else plain[0]

    def named_rows(self) -> list[int]:
        """The stored doors that a text names beyond doubt, if it is but a door plate."""
        exact = (r for r in self.readings if r.spot.source is Source.EXACT and self._is_plain(r))
        return [] if self._book.free_text else [reading.spot.row for reading in exact]

    def widen(self) -> None:
        """Add the readings of misspelt and shortened names, whole streets and areas."""
        book, spelt = self._book, self._mentions
        mentions = spelt
        explained = any(
            r.spells_its_street
            and _LEFT_OVER.isdisjoint(r.evidence)
            and r.spot.slack_m < SURE_SLACK_M
            for r in self.readings
        )
        if not explained and not self._lean:
            aside = sum(place.used for place in self.localities if place.area >= 0)
            known = {(mention.name, mention.start) for mention in spelt}
            hinted = self._hinted.of(self.tokens.words, aside)
            # A name that is spelt out, and has the door, is no typo for another.
            listed = reduce(or_, (r.used for r in self.readings if "exact" in r.evidence), 0)
            hinted = [m for m in hinted if (m.name, m.start) not in known and m.used & ~listed]
            mentions = sorted(spelt + hinted, key=lambda m: m.missing + m.slips / 3 - m.matched)
            self._mentions = spelt + mentions[:1]
            self.readings += self._doors(hinted)
            self.readings += self._crossings(mentions, known=spelt)
        placed = {r.street for r in self.readings if r.undoubted and r.spot.slack_m < SURE_SLACK_M}
        for mention in mentions[: 1 - bool(self.readings) if self._lean else 3]:
            streets = (street for street in self._streets(mention) if street not in placed)
            self.readings += (self._whole_street(mention, street) for street in streets)
        if not (self._lean and self.readings):
            self.readings += filter(None, [self.area()])
        for row in book.forms.rows(self.normalized):
            spot = Spot(book.points[row], Source.EXACT, 0.0, row)
            self.readings.append(Reading(spot, self._all, 0, {"exact": 1, "verbatim": 1}))

    @property
    def street_words(self) -> int:
        """A bit for each token of the street names that the text spells out, or nearly."""
        return reduce(or_, (mention.used for mention in self._mentions), 0)

    def left_over(self, left: int) -> list[str]:
        """The runs of tokens that a reading does not explain."""
        pairs = enumerate(zip(self.tokens.joints, self.tokens.words, strict=False))
        text = "".join(joint + word if left >> at & 1 else "," for at, (joint, word) in pairs)
        return [bare for run in text.split(",") if (bare := run.strip(" &/-"))]

    def _is_plain(self, reading: Reading) -> bool:
        spot = reading.spot
        if not reading.undoubted or spot.source is Source.STREET:
            return False
        if spot.source is not Source.CROSSING and not well_placed(self._book, spot, reading.street):
            return False
        if self._book.free_text and (reading.left or spot.source is not Source.EXACT):
            return False
        return not any(mention.used & reading.left == mention.used for mention in self._mentions)

    def _streets(self, mention: Mention) -> list[int]:
        """The streets of a name. Of many, those that suit the text's localities best."""
        streets = self._book.streets_named[mention.name]
        if len(streets) == 1:
            return streets
        named = [
            place for place in self.localities if place.circles and not place.used & mention.used
        ]
        if streets and named:
            areas = {place.area for place in named}
            shared = [len(areas.intersection(self._book.areas_of[street])) for street in streets]
            most = max(shared)
            streets = [
                street for street, count in zip(streets, shared, strict=True) if count == most
            ]
            if len(streets) > _MOST_CROSSED:
                extents = self._book.ways.extents
                streets.sort(key=lambda s: max(p.remoteness(extents[s].centre) for p in named))
        if len(streets) > _MOST_CROSSED and (self.near or self._inside):
            centres = np.array([self._book.ways.extents[street].centre for street in streets])
            away = length(centres - self.near) if self.near else np.zeros(len(streets))
            outside = ~self._inside(centres) if self._inside else away < 0
            streets = [streets[at] for at in np.lexsort((away, outside)).tolist()]
        self.cut_short |= len(streets) > self.namesakes
        return streets[: self.namesakes]

    def _doors(self, mentions: list[Mention]) -> Iterator[Reading]:
        for mention in mentions:
            if self._lean and mention.stop not in self._numbers:
                continue
            numbers = door_numbers(self.tokens, self._numbers, mention, self.localities)
            numbers = [at for at in numbers if at == mention.stop] if self._lean else numbers
            if not numbers:
                continue
            ahead = Tokens(self.tokens.words[: mention.start], self.tokens.joints)
            for street, at in product(self._streets(mention), numbers):
                if self._lower >> at & 1:
                    continue
                tokens = ahead if at < mention.start else self.tokens
                for path in self._in_its_town(list(paths(self._book.ways, street, tokens, at))):
                    yield (reading := self._door(mention, street, at, path))
                    if path.levels and path.spot.source is Source.EXACT and reading.undoubted:
                        self._lower |= span(at + 1, path.stop)

    def _in_its_town(self, found: list[Path]) -> list[Path]:
        """Of one street's far doors that bear one plate, those whose rows best fit the text."""
        listed = [path for path in found if path.spot.source is Source.EXACT]
        if len(listed) < 2 or len({path[1:] for path in listed}) > 1:
            return found
        book = self._book
        labels = [book.area_labels[place.area] for place in self.localities if place.area >= 0]
        fits = [sum(label in book.shown(path.spot.row) for label in labels) for path in listed]
        worse = [path for path, fit in zip(listed, fits, strict=True) if fit < max(fits)]
        return [path for path in found if path not in worse]

    def _door(self, mention: Mention, street: int, at: int, path: Path) -> Reading:
        book, spot, label = self._book, path.spot, ""
        evidence = number_evidence(book, self.tokens, mention, at, path)
        if spot.slack_m > SURE_SLACK_M:
            spot = self._narrowed(spot, street, mention)
        lost = spot.slack_m > LOST_SLACK_M
        outside = path.new_section or (lost and leaves_the_area(book, spot))
        if lost and spot.source is not Source.STREET:
            widest_m = max(2 * book.ways.extents[street].reach_m, 4 * LOST_SLACK_M)
            spot = spot._replace(source=Source.STREET, slack_m=min(spot.slack_m, widest_m))
            evidence["lost"], label = 1, book.street_labels[street]
        used = mention.used | span(at, path.stop)
        reading = self._weigh(spot, [mention], street, used, evidence, label)
        return reading._replace(outside=True) if outside else reading

    def _narrowed(self, spot: Spot, street: int, mention: Mention) -> Spot:
        """A vague spot, moved to a postcode by its street if the text names one that says more."""
        middle, street_m, _ = self._book.ways.extents[street]
        for place in self.localities:
            if place.area >= 0 and not place.town and not place.used & mention.used:
                centre, reach_m = place.circles[0]
                beside = math.dist(centre, middle) < street_m + spot.slack_m + LOST_SLACK_M
                if beside and 2 * reach_m + SURE_SLACK_M / 2 < spot.slack_m:
                    spot = spot._replace(point=centre, slack_m=reach_m + SURE_SLACK_M / 2)
        return spot

    def _crossings(
        self, mentions: list[Mention], known: list[Mention] | None = None
    ) -> Iterator[Reading]:
        book, (words, joints) = self._book, self.tokens
        for pair in combinations(mentions[: _MOST_MENTIONS + 2], 2):
            one, other = pair if pair[0].start <= pair[1].start else pair[::-1]
            if one.stop > other.start or one.name == other.name or other.start - one.stop > 4:
                continue
            if known and one in known and other in known:
                continue
            stop = other.stop
            while stop < len(words) and words[stop] in CROSSING_WORDS:
                stop += 1
            joining = [at for at in range(one.stop, other.start) if words[at] in CROSSING_WORDS]
            joined = (
                joining or stop > other.stop or "&" in "".join(joints[one.stop : other.start + 1])
            )
            if self._lean and not joined:
                continue
            used = one.used | other.used | span(other.stop, stop) | sum(1 << at for at in joining)
            streets = product(*(self._streets(mention)[:_MOST_CROSSED] for mention in (one, other)))
            for first, second in streets:
                if first != second and (
                    spot := book.ways.crossing[min(first, second), max(first, second)]
                ):
                    label = " & ".join(book.street_labels[s] for s in (first, second))
                    evidence: Evidence = {} if joined else {"unjoined": 1}
                    yield self._weigh(spot, pair, first, used, evidence, label)

    def _whole_street(self, mention: Mention, street: int) -> Reading:
        spot = self._narrowed(self._book.ways.whole(street), street, mention)
        label = self._book.street_labels[street]
        return self._weigh(spot, [mention], street, mention.used, {}, label)

    def area(self) -> Reading | None:
        """The smallest of the book's localities that the text names, or else a town."""
        named = [p for p in self.localities if p.area >= 0 or (p.circles and p.town)]
        if not named:
            return None
        place = min(named, key=lambda place: (place.area < 0, place.circles[0][1]))
        centre, reach_m = place.circles[0]
        label = self.tokens.text(place.start, place.stop).strip(" ,&")
        label = self._book.area_labels[place.area] if place.area >= 0 else label
        evidence: Evidence = {} if place.town else {"postcode": 1}
        return self._weigh(
            Spot(centre, Source.AREA, reach_m, -1), [], -1, place.used, evidence, label
        )


def _outermost(mentions: list[Mention]) -> list[Mention]:
    """Those that lie within no longer one. They come longest first."""
    kept: list[Mention] = []
    for mention in mentions:
        if not any(mention.used & other.used == mention.used for other in kept):
            kept.append(mention)
    return kept
