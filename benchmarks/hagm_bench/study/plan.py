"""Which trainings a study consists of."""

from collections.abc import Sequence
from typing import NamedTuple, get_args

from hagm_sdk.errors import ConfigError
from hagm_train.settings import Ablation, MethodName, Settings

PAPER_LEVELS = range(15, 21)
METHODS: tuple[MethodName, ...] = get_args(MethodName)
ABLATIONS: tuple[Ablation, ...] = get_args(Ablation)


class Trial(NamedTuple):
    """One training."""

    method: MethodName
    ablation: Ablation | None
    level: int
    seed: int

    @property
    def variant(self) -> str:
        """The name of its method or its ablation."""
        return self.ablation or self.method

    def __str__(self) -> str:
        return f"{self.variant}-level{self.level}-seed{self.seed}"

    def settings(self, epochs: int | None) -> Settings:
        """What to train it with."""
        return Settings(epochs=epochs, **self._asdict())


def plan(levels: Sequence[int], seeds: int, ablations: bool) -> list[Trial]:
    """Every method at every level, and at the finest level the ablations and further seeds.

    The trials that tell the most come first.
    """
    if seeds < 1:
        raise ConfigError(f"seeds must be 1 or more, not {seeds}")
    finest, *coarser = sorted(set(levels), reverse=True)
    first = [Trial(method, None, finest, 0) for method in METHODS]
    if ablations:
        first += [Trial("hagm", ablation, finest, 0) for ablation in ABLATIONS]
    return [
        *first,
        *(Trial(method, None, level, 0) for level in coarser for method in METHODS),
        *(trial._replace(seed=seed) for seed in range(1, seeds) for trial in first),
    ]
