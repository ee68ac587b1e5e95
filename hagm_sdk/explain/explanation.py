"""What `explain` returns, and how it reads in a terminal."""

from dataclasses import asdict, dataclass, field
from itertools import repeat
from typing import Any

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from hagm_sdk.results import Candidate, Reason, Result, Source, Status
from hagm_sdk.text.display import metres, printable

_KEY = "Attention in percent; * marks each digit's highest. [CLS] is the text as a whole."
_SHADES = {0.5: "bold color(231) on color(25)", 0.25: "color(16) on color(75)"}
_SHADES |= {0.1: "color(16) on color(153)", 0: ""}
"""The style of a weight from each share upward."""

_REFUSALS = {
    Status.EMPTY: "the text is blank or a placeholder",
    Status.TOO_LONG: "the text is too long for an address",
    Reason.OTHER_PLACE: "the text names a place outside the model's area",
    Reason.UNKNOWN_PLACE: "the model knows no such street or place",
    Reason.NOT_AN_ADDRESS: "the text does not look like an address",
}
_FROM_BOOK = "The answer comes from the address book ({source}), not from the network's cell."
_ORIGINS = {
    Source.MODEL: "The answer comes from the network: the centre of its likeliest cells (model).",
    Source.SIMILAR: "The answer comes from stored addresses with similar text (similar).",
    Source.STREET: "The address book has the street, but cannot place a door on it (street).",
    Source.AREA: "The address book has nothing finer than the town, district or postcode (area).",
}
_READINGS_SHOWN = 6


@dataclass(frozen=True)
class Reading:
    """One way to read a text."""

    place: Candidate
    """Where it leads, and how likely it is."""
    left_over: list[str]
    """The runs of words that it does not explain."""


@dataclass(frozen=True)
class Digit:
    """One step of the decoder."""

    digit: str
    probability: float
    """Given the digits before it."""
    cell_m: float
    """The side of a square as large as the ground that the digits so far leave open."""
    attention: list[float]
    """The weight of each of `Explanation.pieces`. They add up to 1, if the decoder attends."""


@dataclass(frozen=True)
class Explanation:
    """A text's readings and likeliest cell. An empty or too long text has only a `result`."""

    text: str
    result: Result
    """What `geocode` answers, which need not come from the decoder."""
    normalized: str = ""
    pieces: list[str] = field(default_factory=list)
    """The characters of each token that the encoder read. [CLS] stands for the whole text."""
    cell: str | None = None
    """The S2 token: the digits that all of the model's cells share, and then `digits`."""
    digits: list[Digit] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)
    """Likeliest first. With no address book they are the decoder's likeliest cells."""

    def to_dict(self) -> dict[str, Any]:
        """The fields by name, ready for JSON."""
        return asdict(self)

    def __str__(self) -> str:
        return self.__rich__().plain

    def __rich__(self) -> Text:
        lines = [Text(printable(line)) for line in self._answer()]
        if self.cell:
            shared = self.cell[: -len(self.digits)]
            lines += [Text(), Text(f"Read as: {printable(self.normalized)}"), *self._weighed()]
            known = f" (all of the model's cells start with {shared})" if shared else ""
            lines += [Text(), Text(f"The network's S2 cell: {self.cell}{known}"), Text()]
            lines += [*self._table(), Text()]
            lines.append(Text(_KEY, "dim"))
        return Text("\n").join(lines)

    def _answer(self) -> list[str]:
        result = self.result
        if result.source is None:
            guess = ["The cell below is only the network's guess."] if self.cell else []
            why = _REFUSALS[result.reason or result.status]
            named = f" ({result.reason})" if result.reason else ""
            return [f"Refused ({result.status}): {why}{named}.", *guess]
        return [
            f"Answer:  {result.lat:.6f} {result.lon:.6f} (within {result.radius_m:.0f} m)",
            *([f"Matched: {result.matched}"] if result.matched else []),
            _ORIGINS.get(result.source, _FROM_BOOK).format(source=result.source),
        ]

    def _weighed(self) -> list[Text]:
        """The likeliest readings, and the share that is left for all else."""
        shown = self.readings[:_READINGS_SHOWN]
        rows = [["probability", "source", "point", "matched", "left over"], *map(_cells, shown)]
        if (rest := 1 - sum(reading.place.probability for reading in shown)) >= 0.005:
            rows.append([f"{rest:.1%}", "all others", "", "", ""])
        widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
        heading, *lines = ("  ".join(map(set_cell_size, row, widths)).rstrip() for row in rows)
        return [Text(heading, "bold"), *map(Text, lines)]

    def _table(self) -> list[Text]:
        """Pieces run down and digits across, as an address may be long and a token is not."""
        headings = {
            "digit": [step.digit for step in self.digits],
            "probability": [f"{step.probability:.0%}" for step in self.digits],
            "cell size": [metres(step.cell_m) for step in self.digits],
        }
        pieces = list(map(printable, self.pieces))
        margin = max(map(cell_len, [*headings, *pieces]))
        widths = [max(len(size), len("100%")) + 2 for size in headings["cell size"]]
        lines = [
            Text(name.ljust(margin) + "".join(map(_padded, cells, widths)), "bold")
            for name, cells in headings.items()
        ]
        lines.append(Text("-" * len(lines[0]), "dim"))
        for row, piece in enumerate(pieces):
            weights = map(_weight, self.digits, repeat(row), widths)
            lines.append(Text.assemble(set_cell_size(piece, margin), *weights))
        return lines


def _cells(reading: Reading) -> list[str]:
    place = reading.place
    texts = place.matched or "", ", ".join(reading.left_over)
    point = f"{place.lat:.5f} {place.lon:.5f}"
    return [f"{place.probability:.1%}", str(place.source), point, *map(printable, texts)]


def _padded(text: str, width: int) -> str:
    return f"{text} ".rjust(width)


def _weight(step: Digit, row: int, width: int) -> tuple[str, str]:
    """The text and the style of one weight."""
    weight = step.attention[row]
    text = f"{'*' * (0 < weight == max(step.attention))}{round(100 * weight) or '.'}"
    return _padded(text, width), next(style for least, style in _SHADES.items() if weight >= least)
