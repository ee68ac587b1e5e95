"""From a table's rows to its distinct places, with an account of every row left out."""

from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from hagm_sdk.book.coding import Groups, Integers, boxes, coded, combined
from hagm_sdk.book.places import SAME_PLACE_M, Places, normalized
from hagm_sdk.book.privacy import Kind, Names, places_only, shows_details
from hagm_sdk.geometry.sphere import Floats, geometric_median, length, to_xyz
from hagm_sdk.progress import chunks, tracked
from hagm_sdk.text.characters import Folding
from hagm_sdk.text.normalize import MAX_CHARACTERS, normalize_batch

if TYPE_CHECKING:
    from hagm_sdk.tables import Rows


@dataclass
class Report:
    """What became of a table's rows."""

    rows: int
    kept: Groups = field(default=Groups.of([]), repr=False)
    """The line numbers of the rows that each place stands for."""
    dropped: dict[str, list[int]] = field(default_factory=dict)
    """The line numbers of the rows that were left out, by reason."""
    kind: Kind | None = None
    without_details: int = 0
    """How many rows lost a phone number, an e-mail address, a floor or a flat."""
    without_words: int = 0
    """How many lost words that the table does not show to be a place."""
    clashes: Counter[str] = field(default_factory=Counter)
    """For each kept column, how many places have no value as their rows differ in it."""

    @property
    def places(self) -> int:
        """How many distinct places the rows hold."""
        return len(self.kept)

    def drop(self, reason: str, lines: list[int]) -> None:
        """Record that some rows were left out."""
        if lines:
            self.dropped.setdefault(reason, []).extend(lines)

    def to_json(self) -> dict[str, Any]:
        """What a run folder records of it."""
        names = "rows", "places", "dropped", "kind", "without_details", "without_words", "clashes"
        return {name: getattr(self, name) for name in names} | {"clashes": dict(self.clashes)}

    def __str__(self) -> str:
        summary = [f"{self.rows:,} rows hold {self.places:,} distinct places"]
        for reason, lines in self.dropped.items():
            sample = ", ".join(map(str, sorted(lines)[:3])) + (", ..." if len(lines) > 3 else "")
            summary.append(f"  {len(lines):,} dropped: {reason} (line {sample})")
        if self.kind:
            summary.append(
                f"  Taken for {self.kind}: {self.without_details:,} rows lost a phone number, an "
                f"e-mail address or a flat, and {self.without_words:,} lost words of no place"
                + " (--names keep stores those)"
                * bool(self.without_words)
            )
        for name, count in self.clashes.items():
            summary.append(f"  {count:,} places keep no {name}, as their rows differ in it")
        return "\n".join(summary)


def _spots(xyz: Floats, left: Integers) -> list[tuple[Floats, Integers]]:
    """The places that the fixes of one text agree on, best attested first."""
    spots: list[tuple[Floats, Integers]] = []
    while len(left) and len(spots) < 16:
        sample = xyz[left[:: len(left) // 64 + 1]]
        crowd = length(sample[:, None] - sample) < SAME_PLACE_M
        core = sample[crowd[crowd.sum(1).argmax()]]
        centre = geometric_median(core, np.ones(len(core)))
        near = length(xyz[left] - centre) <= 2 * SAME_PLACE_M
        spots.append((centre, left[near]))
        left = left[~near]
    most = max(len(members) for _, members in spots)
    # One or two fixes make a second place only where no other place is better attested.
    return [spot for spot in spots if len(spot[1]) >= min(most, max(3, most / 4))]


def clean(
    table: "Rows", fold: Folding, names: Names = "auto", book: Places | None = None
) -> tuple[Places, Report]:
    """Drop the rows that cannot be used, reduce the rest to their places, and merge those alike.

    `book` holds the places that these are to join, which help to show their structure.
    """
    report = Report(rows=len(table.lines) + len(table.malformed))
    report.drop("not the header's number of columns", list(table.malformed))
    texts = normalized(table.texts, fold)
    faults = {
        f"text of {MAX_CHARACTERS:,} characters or more": [
            len(text) >= MAX_CHARACTERS for text in table.texts
        ],
        "no address": [not text for text in texts],
        "no coordinates": np.isnan(table.lat) | np.isnan(table.lon),
        "(0, 0) placeholder": (table.lat == 0) & (table.lon == 0),
        "coordinates out of range": (np.abs(table.lat) > 90) | (np.abs(table.lon) > 180),
    }
    usable = np.ones(len(texts), dtype=bool)
    for reason, faulty in faults.items():
        report.drop(reason, table.lines[usable & np.asarray(faulty, bool)].tolist())
        usable &= ~np.asarray(faulty, bool)
    xyz = to_xyz(np.where(usable, table.lat, 0), np.where(usable, table.lon, 0))
    rows = Places(texts, table.texts, xyz, table.kept)
    rows = rows if usable.all() else rows.take(np.flatnonzero(usable))
    names = "keep" if table.public and names == "auto" else names
    reduced = reduce_to_places(rows, fold, report, names, book)
    return _merged(reduced, table.lines[usable], report), report


def clean_again(stored: Places, fold: Folding, book: Places | None = None) -> tuple[Places, Report]:
    """Clean what an earlier release stored. The report's lines are the rows of `stored`."""
    report = Report(len(stored))
    rows = Places(normalized(stored.shown, fold), stored.shown, stored.xyz)
    reduced = reduce_to_places(rows, fold, report, "auto", book)
    return _merged(reduced, np.arange(len(rows)), report), report


def reduce_to_places(
    rows: Places, fold: Folding, report: Report, names: Names, book: Places | None
) -> Places:
    """Rows as they may be stored, given each as it was written. One that names no place is empty.

    A text is shown as it was written only if it holds nothing but the place, and starts with
    nothing that a spreadsheet could take for a formula.
    """
    if not rows:
        return rows
    owners, distinct = combined(coded(rows.texts)[0], *boxes(rows.xyz, 10 * SAME_PLACE_M))
    shows, whole = _details(rows, fold)
    learnt = rows.take(distinct) + book if book else rows.take(distinct)
    cut, report.kind = places_only(learnt, np.bincount(owners, shows) > 0, names)
    cut = dict(zip(cut, normalized(list(cut.values()), fold), strict=True))
    texts, changed = list(rows.texts), np.flatnonzero(np.isin(owners, list(cut)))
    report.without_words, report.without_details = len(changed), int((~whole).sum())
    for row in changed.tolist():
        texts[row], whole[row] = cut[owners.item(row)], False
    shown = [
        written.strip() if is_whole and written.lstrip()[:1].isalnum() else text
        for written, text, is_whole in zip(rows.shown, texts, whole.tolist(), strict=True)
    ]
    return Places(texts, shown, rows.xyz, rows.kept)


def _details(rows: Places, fold: Folding) -> tuple[Integers, Integers]:
    """Which rows show signs of a person, and which have lost nothing to the normalizer."""
    shows: list[bool] = []
    whole: list[bool] = []
    for some in chunks(rows.shown, "Looking for personal details"):
        normal = rows.texts[len(whole) : len(whole) + len(some)]
        shows += shows_details(some, fold)
        whole += map(str.__eq__, normalize_batch(some, fold, keep_details=True), normal)
    return np.array(shows), np.array(whole)


def quotable(texts: list[str], xyz: Floats, fold: Folding) -> list[str]:
    """Each row of a table as training would store it, for a page that is passed on."""
    rows = Places(normalized(texts, fold), texts, xyz)
    named = [row for row, text in enumerate(rows.texts) if text]
    reduced = reduce_to_places(rows.take(named), fold, Report(len(rows)), "auto", None)
    shown = dict(zip(named, reduced.shown, strict=True))
    return [shown.get(row, "") for row in range(len(rows))]


def _merged(rows: Places, lines: Integers, report: Report) -> Places:
    named = np.fromiter(map(bool, rows.texts), bool, len(rows))
    report.drop("nothing that names a place", lines[~named].tolist())
    text_of = np.where(named, coded(rows.texts)[0], -1)
    by_text, xyz, leaders = Groups.by(text_of), rows.xyz.copy(), np.arange(len(rows))
    for same in tracked(by_text.take(np.flatnonzero(by_text.sizes > 1)), "Merging repeats"):
        leaders[same] = -1
        for centre, members in _spots(rows.xyz, same):
            leaders[members], xyz[members[0]] = members[0], centre
    report.drop("far from the other rows of the same address", lines[leaders < 0].tolist())
    firsts = by_text.members[leaders[by_text.members] == by_text.members]
    spots = Groups.by(leaders, len(rows)).take(firsts)
    report.kept = Groups(lines[spots.members], spots.sizes)
    places = Places(rows.texts, rows.shown, xyz, rows.kept).take(firsts)
    for name, column in rows.kept.items():
        for at in np.flatnonzero(spots.sizes > 1).tolist():
            values = {column[row] for row in spots[at].tolist()} - {""}
            report.clashes += Counter({name: len(values) > 1})
            places.kept[name][at] = values.pop() if len(values) == 1 else ""
    return places
