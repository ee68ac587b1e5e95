"""Streets, the lanes and blocks under them, and their doors.

A *way* is any of those levels. The first ways are the streets themselves, and each lane is
numbered on its parent as a door is.
"""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hagm_sdk.book.coding import Groups, Integers
from hagm_sdk.book.columns import (
    Columns,
    Memo,
    Points,
    Strings,
    group,
    layers,
    narrow,
    nested,
    plain,
    stacked,
)
from hagm_sdk.book.crossings import MOST_DOORS, Course, crossing
from hagm_sdk.book.layout import Layout, Plating, rank
from hagm_sdk.book.places import SAME_PLACE_M
from hagm_sdk.book.streets import Estimate, Streets, stacked_streets
from hagm_sdk.book.structure import Role
from hagm_sdk.geometry.sphere import Floats, Point, box_keys, length
from hagm_sdk.progress import chunks
from hagm_sdk.results import Source

LEAST_STREET_M = 50.0
"""Even a street with one listed door is this long."""
_LANE_MOUTH_M = 25.0
"""How far a lane's first door usually lies from the road that it leaves."""
_SIBLING_M = 40.0
"""How far apart the buildings of one number usually stand."""
_FEW_BUILDINGS = 8
"""A number with more is a compound, whose first building says little of the rest."""
_BLURRED_M = 100
_SECTION_M = 250.0
"""Lanes that reach this far, on a way with few doors of its own, are sections of it."""
_MARK = re.compile(r"([^\d-]+)(\d*)")


class Spot(NamedTuple):
    """A place that the book can give."""

    point: Point
    source: Source
    slack_m: float
    """How far off it may well be."""
    row: int
    """The stored place that it rests on."""
    inward: Point | None = None
    """As in `Estimate`."""


class Extent(NamedTuple):
    """The middle of some places, and the distance from there that holds nine in ten of them."""

    centre: Point
    reach_m: float
    row: int


class Extents:
    """The extents of groups of rows."""

    def __init__(self, columns: Columns) -> None:
        self._centres = Points(columns)
        self._reaches, self._rows = columns["reach_m"].data, columns["row"].data

    @staticmethod
    def build(groups: Groups, xyz: Floats, ids: Integers | None = None) -> Columns:
        """The columns of some groups. A centre is on the group, even if that is a ring."""
        centres, reaches, middles = [np.empty((0, 3))], [np.empty(0)], [np.empty(0, int)]
        for some in chunks(range(len(groups)), "Measuring streets"):
            sample = groups.take(np.array(some)).sample(256)
            points, owners = xyz[sample.members], sample.owners
            means = np.add.reduceat(points, sample.starts) / sample.sizes[:, None]
            middles.append(sample.sorted_by(_centimetres(points - means[owners])).firsts)
            on_it = length(xyz[middles[-1]] - means) < SAME_PLACE_M
            centres.append(np.where(on_it[:, None], means, xyz[middles[-1]]))
            outward = sample.sorted_by(_centimetres(points - centres[-1][owners])).members
            reaches.append(
                length(xyz[outward[sample.starts + sample.sizes * 9 // 10]] - centres[-1])
            )
        rows = np.concatenate(middles)
        return Points.build(np.concatenate(centres)) | {
            "reach_m": np.concatenate(reaches).astype(np.float32),
            "row": narrow(rows if ids is None else ids[rows]),
        }

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, at: int) -> Extent:
        return Extent(self._centres[at], self._reaches[at], self._rows[at])

    def erase(self, groups: Integers) -> None:
        """Overwrite the centres of some groups."""
        self._centres.erase(groups)

    def blur(self, xyz: Floats) -> None:
        """Move each centre that is one of some points to the corner of its box."""
        centres = self._centres.take(np.arange(len(self)))
        on_one = np.isin(box_keys(centres, 1), box_keys(xyz, 1))
        self._centres.put(on_one, (centres[on_one] / _BLURRED_M).round() * _BLURRED_M)


def _centimetres(vectors: Floats) -> Integers:
    return (100 * length(vectors)).astype(np.int32)


class Ways:
    """The ways of a book."""

    def __init__(self, columns: Columns, points: Points, suffix: Callable[[int], str]) -> None:
        self._points, self.suffix = points, suffix
        """The suffix of a stored door."""
        self._mouths = mouths = stacked(Points, columns, "mouths")
        self.doors, self.lanes = (
            stacked_streets([Streets(layer, at) for layer in layers(group(columns, name))])
            for name, at in (("doors", points), ("lanes", mouths))
        )
        self.extents = stacked(Extents, columns, "extents")
        self._all_labels = stacked(Strings, columns, "labels")
        self._labels, self._mark_of = Memo(self._all_labels.__getitem__), plain(columns, "mark_of")
        self.plating = Plating(*map(bool, columns["plating"]))
        self._marks = set(stacked(Strings, columns, "marks"))
        self.lane_marks = set(stacked(Strings, columns, "lane_marks"))
        self.door_marks = set(stacked(Strings, columns, "door_marks")) | self.lane_marks
        """The characters that follow the table's numbers."""
        self.sections = Memo(self._sections).__getitem__
        self.crossing = Memo(self._crossing)
        self.course = Memo(self._read_course, 1 << 11)

    @staticmethod
    def build(
        layout: Layout,
        members: Groups,
        xyz: Floats,
        ids: Integers,
        plating: Plating,
        base: "Ways | None",
    ) -> tuple[Columns, dict[str, int]]:
        """The columns of some ways, which follow those of `base`; and the label of each suffix."""
        first_way, first_label = (len(base.extents), len(base._all_labels)) if base else (0, 0)
        shapes, lanes, count = layout.addresses.shapes, layout.lanes, len(layout.parents)
        suffixes, marks = sorted({shape.suffix for shape in shapes}), [lane[2] for lane in lanes]
        texts = list(dict.fromkeys(["", *marks, *suffixes]))
        labels = {text: at + first_label * bool(at) for at, text in enumerate(texts)}
        own = np.arange(len(layout.streets), count)
        numbers = [number for _, number, _ in lanes]
        door_marks = {mark[0] for shape in shapes for mark in shape.texts(Role.MARK)}
        columns = nested(
            doors=layout.doors(plating, ids),
            lanes=Streets.build(count, layout.parents[own], numbers, 0, first_way + own),
            mouths=Points.build(xyz[layout.mouths(members)]),
            extents=Extents.build(members, xyz, ids),
            labels=Strings.build(texts),
            marks=Strings.build(sorted({mark for text in suffixes for mark in _marks_in(text)})),
            door_marks=Strings.build(sorted(door_marks)),
            lane_marks=Strings.build(sorted(set(marks) - {""})),
        )
        mark_of = narrow([0] * len(layout.streets) + [labels[mark] for mark in marks])
        return columns | {"mark_of": mark_of, "plating": np.array(plating, np.uint8)}, labels

    def erase(self, ways: Integers) -> None:
        """Overwrite the numbers and the points of some ways that are no longer read."""
        for way in ways.tolist():
            self.doors.erase(way)
            self.lanes.erase(way)
        self.extents.erase(ways)
        self._mouths.erase(ways)

    def under(self, way: int) -> list[int]:
        """A way, and all its lanes at every depth."""
        return [
            way,
            *(low for lane in self.lanes.doors(way)[0].tolist() for low in self.under(lane)),
        ]

    def label(self, index: int) -> str:
        """A suffix or a lane's mark, by the index that `build` gave it."""
        return self._labels[index]

    def lane_mark(self, way: int) -> str:
        """What follows a lane's number, such as 巷."""
        return self._labels[self._mark_of[way]]

    def suffix_mark(self, word: str) -> str:
        """The mark of a suffix that a word beside a house number stands for, or ""."""
        if len(word) == 1 or word in self._marks or word + "#" in self._marks:
            return word
        return word[0] if word[0] + "#" in self._marks and not word.isascii() else ""

    def _sections(self, way: int) -> list[int]:
        """The lanes of a way that has few doors of its own, which people may leave out."""
        lanes = self.lanes.size(way)
        return self.lanes.doors(way)[0].tolist() if 0 < lanes >= self.doors.size(way) else []

    def lacks_a_section(self, way: int) -> bool:
        """Whether a lane that a way lacks would be too long for the table to have missed."""
        reaches = sorted(self.extents[lane].reach_m for lane in self.sections(way))
        return bool(reaches) and reaches[len(reaches) // 2] > _SECTION_M

    def whole(self, way: int) -> Spot:
        """The middle of a way."""
        centre, reach_m, row = self.extents[way]
        return Spot(centre, Source.STREET, reach_m, row)

    def door(self, way: int, number: int, suffix: str) -> list[Spot]:
        """The doors of a way that bear a plate, or else where such a door should be."""
        if rows := self.doors.listed(way, number):
            suffixes = list(map(self.suffix, rows))
            if same := [row for row, own in zip(rows, suffixes, strict=True) if own == suffix]:
                return self._gathered(same, Source.EXACT)
            unranked = (
                len(rows) > _FEW_BUILDINGS and not self.plating.stacked and not rank(number, suffix)
            )
            if unranked or any(
                own[:1] != "-" and own[-1:].isdigit() for own in (suffix, *suffixes)
            ):
                return [self._among_buildings(rows, suffixes, suffix)]
        elif not self.doors.size(way):
            return []
        sub = rank(number, suffix) if suffix and not self.plating.stacked else 0
        point, slack, row, inward = self.doors.locate(way, number, sub)
        if slack > 2 * _LANE_MOUTH_M and self.lanes.size(way) > 1:
            by_lanes = self.lanes.locate(way, number)
            if by_lanes.slack_m + 2 * _LANE_MOUTH_M < slack and not by_lanes.inward:
                point, slack, inward = by_lanes.point, by_lanes.slack_m + _LANE_MOUTH_M, None
        return [Spot(point, Source.INTERPOLATED, slack, row, inward)]

    def new_lane(self, way: int, number: int) -> Spot:
        """The mouth of a lane that a way lacks."""
        found: list[Estimate] = []
        if self.doors.size(way):
            found.append(self.doors.locate(way, number))
        if self.lanes.size(way):
            among = self.lanes.locate(way, number)
            slack, row = among.slack_m + _LANE_MOUTH_M, self.extents[among.nearest].row
            found.append(among._replace(slack_m=slack, nearest=row))
        point, slack, row, inward = min(found, key=lambda estimate: estimate.slack_m)
        return Spot(point, Source.STREET, slack + 2 * _LANE_MOUTH_M, row, inward)

    def _among_buildings(self, rows: list[int], suffixes: list[str], suffix: str) -> Spot:
        """A building such as 17 к3 stands by the others of its number, not along the street."""
        wanted = set(suffix.split())
        shared = [len(wanted.intersection(own.split())) for own in suffixes]
        rows = [row for row, count in zip(rows, shared, strict=True) if count == max(shared)]
        spot = self._gathered(rows, Source.INTERPOLATED)[0]
        return spot._replace(slack_m=spot.slack_m + _SIBLING_M)

    def _gathered(self, rows: list[int], source: Source) -> list[Spot]:
        """One spot for rows that lie together, and one more for those that lie elsewhere."""
        if len(rows) == 1:
            return [Spot(self._points[rows[0]], source, 0.0, rows[0])]
        rows = rows[:: len(rows) // 16 + 1]
        points = [self._points[row] for row in rows]
        near = [point for point in points if math.dist(point, points[0]) < 2 * SAME_PLACE_M]
        centre = [math.fsum(axis) / len(near) for axis in zip(*near, strict=True)]
        spread = math.fsum(math.dist(point, centre) for point in near) / len(near)
        far = [row for row, point in zip(rows, points, strict=True) if point not in near]
        return [
            Spot(centre, source, spread, rows[0]),
            *(self._gathered(far, source) if far else ()),
        ]

    def _read_course(self, way: int) -> Course:
        doors = [self.doors.doors(part) for part in (way, *self.sections(way))]
        rows, numbers = map(np.concatenate, zip(*doors, strict=True))
        step = len(rows) // MOST_DOORS + 1
        rows, odd = rows[::step], numbers[::step] % 2
        return Course(self._points.take(rows[odd.argsort(kind="stable")]), len(odd) - odd.sum())

    def _crossing(self, pair: tuple[int, int]) -> Spot | None:
        one, other = (self.extents[way] for way in pair)
        if math.dist(one.centre, other.centre) > 3 * (one.reach_m + other.reach_m) + 1000:
            return None
        courses = [self.course[way] for way in pair]
        if not all(len(course.xyz) for course in courses) or not (found := crossing(*courses)):
            return None
        return Spot(found[0], Source.CROSSING, found[1], one.row)


def _marks_in(suffix: str) -> list[str]:
    """The letters in a suffix, with # where a number follows them."""
    found = filter(None, map(_MARK.fullmatch, suffix.split()))
    return [mark[1] + "#" * bool(mark[2]) for mark in found]
