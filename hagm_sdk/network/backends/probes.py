"""A few inputs with known answers, which a GPU back end must reproduce before it is trusted."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from hagm_sdk.errors import BackendError
from hagm_sdk.geometry.cells import Grid
from hagm_sdk.network.backends.base import WIDEST, Backend, Beams, TokenIds, Width

PROBES = "probes.json"

_TOLERANCE = {"fp32": 0.05, "fp16": 0.25}
"""How far a log-probability or a signal may be from the reference."""
_SHARED_CELLS = 2 / 3
"""Rounding can swap two beams that are nearly tied, so a right answer may hold some other cells."""


@dataclass(frozen=True)
class Probes:
    """Rows of random token ids, and the trained model's answers at its own width and the widest."""

    grid: Grid
    ids: TokenIds
    answers: list[Beams]

    def write(self, path: Path) -> None:
        """Save as JSON."""
        fields = {
            "grid": vars(self.grid),
            "ids": self.ids.tolist(),
            "answers": [
                [codes.tolist(), *(column.astype(float).round(4).tolist() for column in scores)]
                for codes, *scores in self.answers
            ],
        }
        path.write_text(json.dumps(fields, separators=(",", ":")) + "\n", encoding="utf-8")

    @classmethod
    def read(cls, path: Path) -> Self:
        """Load what `write` saved."""
        fields = json.loads(path.read_text(encoding="utf-8"))
        answers = [
            Beams(np.array(codes, np.int64), *(np.array(column, np.float32) for column in scores))
            for codes, *scores in fields["answers"]
        ]
        return cls(Grid(**fields["grid"]), np.array(fields["ids"], np.int32), answers)

    @property
    def _width(self) -> Width:
        return Width(self.answers[0].codes.shape[1])

    def check(self, backend: Backend) -> None:
        """Raise unless `backend` gives the known answers."""
        for answer, width in zip(self.answers, (self._width, WIDEST), strict=True):
            self._compare(backend, answer, width, [np.arange(len(self.ids))])

    def check_device(self, backend: Backend) -> None:
        """`check`, and then batch the rows in other ways, for which a GPU has other kernels."""
        self.check(backend)
        rows = np.arange(len(self.ids))
        # The reverse order has the shape of the first run, and so exposes a result left from it.
        for batches in ([rows[::-1]], [np.tile(rows, 2)], np.split(rows, len(rows))):
            self._compare(backend, self.answers[0], self._width, batches)

    def _compare(
        self, backend: Backend, answer: Beams, width: Width, batches: list[NDArray[np.intp]]
    ) -> None:
        parts = backend.search_many((self.ids[rows] for rows in batches), width)
        found = Beams.joined(parts)
        order = np.concatenate(batches)
        expected = Beams(answer.codes[order], answer.log_probs[order], answer.signals[order])
        if fault := _fault(found, expected, _TOLERANCE[backend.precision]):
            raise BackendError(
                f"{backend.name} in {backend.precision} fails the model's self-check: {fault}"
            )


def _fault(found: Beams, expected: Beams, tolerance: float) -> str | None:
    """What is wrong with `found`, beyond rounding."""
    if not (np.isfinite(found.log_probs).all() and np.isfinite(found.signals).all()):
        return "it returns NaN or infinity"
    if (gap := np.abs(found.signals - expected.signals).max()) > tolerance:
        return f"the encoder's signals are off by {gap:.2g}"
    same = found.codes[:, :, None] == expected.codes[:, None, :]
    if (share := same.any(1).mean()) < _SHARED_CELLS:
        return f"it finds only {share:.0%} of the expected cells"
    gaps = np.abs(found.log_probs[:, :, None] - expected.log_probs[:, None, :])
    if (gap := gaps[same].max()) > tolerance:
        return f"its log-probabilities are off by {gap:.2g}"
    if (np.diff(found.log_probs) > 0).any():
        return "its beams are out of order"
    return None
