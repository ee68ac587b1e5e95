"""The ranker: how likely each reading of a text is, and how far off it is if it is right."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hagm_sdk.answering.evidence import FACTS, PRIORS

Singles = NDArray[np.float32]

ABSENT = -1e4
"""The log-odds of padding."""


class Field(NamedTuple):
    """The readings of some texts, padded to one number. Each text's first is "no place"."""

    facts: Singles
    """(texts, readings, facts)"""
    points: Singles
    """(texts, readings, 3), from the network's point."""
    log_scales: Singles
    """(texts, readings): the log of each one's usual error in metres, before any learning."""
    present: NDArray[np.bool_]


@dataclass(frozen=True)
class Ranker:
    """The priors, and one hidden layer that export learns on top of them."""

    weights: dict[str, list[float]] = field(default_factory=dict)
    """Of each fact by name, so that a later release may add one: to the log-odds, to the log of
    the scale, and to each hidden unit."""
    biases: list[float] = field(default_factory=list)
    outputs: list[list[float]] = field(default_factory=list)

    @cached_property
    def _layers(self) -> tuple[Any, Any, Any]:
        unknown = [0.0] * (len(self.biases) + 2)
        first = np.array([self.weights.get(name, unknown) for name in FACTS], np.float32)
        first[:, 0] += PRIORS
        outputs = np.array(self.outputs, np.float32).reshape(-1, 2)
        return first.T.copy(), np.array(self.biases, np.float32)[:, None], outputs.T.copy()

    def __call__(self, field: Field) -> tuple[Singles, Singles]:
        """The log-odds and the scale in metres of each reading."""
        first, biases, outputs = self._layers
        # Text by text: one large product would wake the threads of BLAS, which then spin.
        sums = first @ field.facts.transpose(0, 2, 1)
        both = sums[:, :2] + outputs @ np.maximum(sums[:, 2:] + biases, 0)
        log_odds, log_scales = both.transpose(1, 0, 2)
        scales = np.exp(np.minimum(np.maximum(field.log_scales + log_scales, 0), 15))
        log_odds[~field.present] = ABSENT
        return log_odds, scales


def shares(log_odds: Singles) -> Singles:
    """Log-odds as probabilities along the last axis."""
    odds: Any = np.exp(log_odds - np.maximum.reduce(log_odds, -1, keepdims=True))
    return odds / np.add.reduce(odds, -1, keepdims=True)
