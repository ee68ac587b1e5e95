"""What export measures on held-out rows: how far off answers are, and when to refuse one."""

import math
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from hagm_sdk.answering.ranker import Ranker
from hagm_sdk.book.home import Home
from hagm_sdk.book.ways import Spot
from hagm_sdk.errors import FolderError
from hagm_sdk.folder.files import MANIFEST
from hagm_sdk.folder.manifest import ModelFolder
from hagm_sdk.geometry.sphere import Floats
from hagm_sdk.network.search import Guesses
from hagm_sdk.text.characters import HAN

SMALLEST_RADIUS_M = 3.0
_LARGEST_LOG_RADIUS = math.log(2e7)
_USUAL_LOG_SPREAD = -2.5
"""About a twelfth of the table's extent."""
_HOUSE_NUMBER = re.compile(rf"\d(?:[号栋幢番]|$)|^[^{HAN}]*(?<!\w)\d{{1,4}}(?!\d|[a-z]{{2}})")


class Line(NamedTuple):
    """The log of a radius, as a constant plus a slope for each of some named numbers."""

    constant: float
    slopes: dict[str, float]


class Opinions(NamedTuple):
    """What the network makes of some texts, and how far to trust that."""

    points: Floats
    cells: Floats
    weights: Floats
    radius_m: Floats
    doubt: Floats
    """Above 0, the network takes the text for no place of its own."""
    surprise: Floats
    numbered: Floats

    def take(self, texts: slice | Sequence[int] | np.ndarray) -> "Opinions":
        """Those of some of the texts."""
        return Opinions(*(column[texts] for column in self))


def network_signs(guesses: Guesses, texts: Sequence[str]) -> dict[str, Any]:
    """The numbers that the radius of the network's answer follows, and its doubt.

    Each is a column, or for one text a plain number, which is far quicker to work with.
    Vague text has a wide spread by right. A numbered address has one only on an unknown street.
    """
    _, log_probs, signals = guesses.beams
    found = [_HOUSE_NUMBER.search(text) is not None for text in texts]
    columns: Sequence[Any]
    if len(texts) == 1:
        columns = *signals[0].tolist(), log_probs.item(0), guesses.scatter_m.item(), *found
    else:
        columns = list(np.array([*signals.T, log_probs[:, 0], guesses.scatter_m, found]))
    doubt, log_spread, log_prob, scatter_m, numbered = columns
    wide = log_spread > _USUAL_LOG_SPREAD
    return {
        "log_spread": log_spread,
        "surprise": -log_prob,
        "log_scatter": np.log1p(scatter_m),
        "unnumbered": 1.0 - numbered,
        "doubt": doubt + 2 * numbered * wide * (log_spread - _USUAL_LOG_SPREAD),
    }


def _default_radii() -> dict[str, Line]:
    """A table has no true crossings, and seldom a door twice, so these may stay as they are."""
    by_slack = Line(math.log(2.5), {"log_slack": 1.0})
    exact = Line(math.log(15), {"log_slack": 0.5})
    return {"exact": exact, "interpolated": by_slack, "crossing": by_slack, "model": Line(7, {})}


@dataclass(frozen=True)
class Calibration:
    """The manifest's `calibration`."""

    doubt_limit: float = 0.0
    home: Home = field(default_factory=Home)
    radii: dict[str, Line] = field(default_factory=_default_radii)
    """By source, for the answers that need no ranker."""
    ranker: Ranker = field(default_factory=Ranker)
    widening: dict[str, float] = field(default_factory=dict)
    """By source: what the ranker's radius is multiplied by."""

    def spot_radius_m(self, spot: Spot) -> float:
        """The radius of a plain reading."""
        constant, slopes = self.radii[spot.source]
        radius_m = math.exp(constant) * (1 + spot.slack_m) ** slopes["log_slack"]
        return radius_m if radius_m > SMALLEST_RADIUS_M else SMALLEST_RADIUS_M

    def opinions(self, guesses: Guesses, texts: Sequence[str]) -> Opinions:
        """The network's answers, with their radii."""
        signs, (constant, slopes) = network_signs(guesses, texts), self.radii["model"]
        log_radius = sum([slopes.get(name, 0) * sign for name, sign in signs.items()], constant)
        doubt, numbered = signs["doubt"] - self.doubt_limit, 1 - signs["unnumbered"]
        columns = np.array([log_radius, doubt, signs["surprise"], numbered]).reshape(4, -1)
        radius_m = np.exp(np.minimum(columns[0], _LARGEST_LOG_RADIUS))
        radius_m = np.maximum(radius_m, SMALLEST_RADIUS_M)
        return Opinions(guesses.points, guesses.cells, guesses.weights, radius_m, *columns[1:])

    def to_json(self) -> dict[str, Any]:
        """The form that the manifest holds."""
        return asdict(self) | {"home": {name: sorted(v) for name, v in vars(self.home).items()}}

    @classmethod
    def of(cls, model: ModelFolder) -> "Calibration":
        """The calibration in a model's manifest."""
        fields = model.manifest.calibration
        try:
            return cls(
                fields["doubt_limit"],
                Home(**{name: frozenset(values) for name, values in fields["home"].items()}),
                {source: Line(*line) for source, line in fields["radii"].items()},
                Ranker(**fields["ranker"]),
                fields["widening"],
            )
        except (KeyError, TypeError, AttributeError) as error:
            raise FolderError(f"the calibration in {model.path / MANIFEST} is damaged") from error
