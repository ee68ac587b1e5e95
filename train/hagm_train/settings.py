"""What a user chooses for a training, and the recipe that follows from that and the table."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args

from hagm_sdk.book.privacy import Names
from hagm_sdk.errors import ConfigError
from hagm_sdk.geometry.cells import Grid
from hagm_train.model.hagm import DecoderShape

PAPER_ENCODER = "hfl/chinese-roberta-wwm-ext"

MethodName = Literal["hagm", "slg", "mlg", "mlsg"]
Ablation = Literal["no-cross-attention", "no-layer-norm", "self-attention"]

_ABLATED: dict[Ablation | None, dict[str, Any]] = {
    None: {},
    "no-cross-attention": {"attention": "none"},
    "no-layer-norm": {"layer_norm": False},
    "self-attention": {"attention": "self"},
}
"""What each ablation changes in `DecoderShape`."""
_COUNTRY_ROWS = 200_000
"""A table of more places than this gets the recipe for a country."""
_MOST_EXAMPLES = {False: 6e6, True: 4e6}
"""These bound the time of a training: on door plates, and on free text."""


@dataclass(frozen=True)
class Settings:
    """The options of `hagm-sdk train`."""

    preset: Literal["compact", "paper"] = "compact"
    encoder: str | None = None
    """A BERT-like model's hub name or folder, in place of the preset's encoder."""
    level: int = 20
    epochs: int | None = None
    """None leaves it to the preset."""
    seed: int = 0
    method: MethodName = "hagm"
    """HAGM, or one of the paper's baselines, which are for comparison only."""
    ablation: Ablation | None = None
    names: Names = "auto"
    """Whether the names beside an address are stored: as the table suggests, "keep" or "drop"."""

    def __post_init__(self) -> None:
        Grid(self.level)
        if self.preset not in ("compact", "paper"):
            raise ConfigError(f"preset must be compact or paper, not {self.preset!r}")
        if self.epochs is not None and self.epochs < 1:
            raise ConfigError(f"epochs must be 1 or more, not {self.epochs}")
        if self.seed < 0:
            raise ConfigError(f"seed must be 0 or more, not {self.seed}")
        if self.names not in (choices := get_args(Names)):
            raise ConfigError(f"names must be one of {', '.join(choices)}, not {self.names!r}")
        if self.method not in (methods := get_args(MethodName)):
            raise ConfigError(f"method must be one of {', '.join(methods)}, not {self.method!r}")
        if self.ablation not in _ABLATED:
            ablations = ", ".join(get_args(Ablation))
            raise ConfigError(f"ablation must be one of {ablations}, not {self.ablation!r}")
        if self.ablation and self.method != "hagm":
            raise ConfigError(f"{self.ablation} is an ablation of hagm, not of {self.method}")

    @property
    def pretrained(self) -> str | None:
        """The pretrained encoder to start from, if any."""
        return self.encoder or (PAPER_ENCODER if self.preset == "paper" else None)


@dataclass(frozen=True)
class Recipe:
    """How a model is shaped and trained. The defaults are sections 3.2 and 4.2.1 of the paper."""

    epochs: int = 200
    epoch_rows: int = 0
    """Examples drawn for each epoch."""
    batch_rows: int = 64
    decoder: DecoderShape = field(default_factory=DecoderShape)
    encoder: dict[str, Any] = field(default_factory=dict)
    """Fields of `CompactShape`, for an encoder that is trained from scratch."""
    min_piece_count: int = 0
    min_pair_count: int = 0
    teacher_forcing: float = 0.5
    pretrained_rate: float = 1e-5
    adam_rate: float = 7e-4
    embedding_rate: float = 7e-4
    class_rate: float = 7e-4
    """For a baseline's output layers, whose rows are each the answer as seldom as a rare word."""
    muon_rate: float = 0.0
    """Muon trains the weight matrices, unless this is 0."""
    weight_decay: float = 0.0
    embedding_decay: float = 0.0
    decay: Literal["exponential", "linear"] = "exponential"
    skip_shared_digits: bool = False
    implied_share: float = 0.0
    """The share of examples that are house numbers which the table skips."""
    jitter_m: float = 0.0
    token_dropout: float = 0.0
    beam_width: int = 1


def recipe_for(settings: Settings, rows: int, free_text: float) -> Recipe:
    """The recipe for a table of `rows` places, of which the share `free_text` are no door plates.

    Every method gets the same, except that a baseline gives one answer where HAGM has beams.
    """
    recipe = _preset_recipe(settings, rows, free_text)
    if settings.preset == "compact" and rows > _COUNTRY_ROWS:
        recipe = _for_a_country(recipe)
    return replace(
        recipe,
        decoder=replace(recipe.decoder, **_ABLATED[settings.ablation]),
        beam_width=recipe.beam_width if settings.method == "hagm" else 1,
    )


def _for_a_country(recipe: Recipe) -> Recipe:
    """A word comes seldom among so many, so it is forgotten more slowly, and updated only then."""
    return replace(
        recipe,
        decoder=replace(recipe.decoder, prefix_slots=8191),
        encoder=recipe.encoder | {"sparse": True},
        min_pair_count=4,
        embedding_rate=0.03,
        embedding_decay=0.01,
        weight_decay=0.02,
        implied_share=0.0,
        jitter_m=0.0,
        token_dropout=recipe.token_dropout / 2,
    )


def _preset_recipe(settings: Settings, rows: int, free_text: float) -> Recipe:
    """The preset's recipe for the whole of HAGM.

    Door plates are worth learning by heart, as their neighbours are much alike. Names of shops and
    buildings are not, so they get a shallower model and more noise.
    """
    if settings.preset == "paper":
        return Recipe(epochs=settings.epochs or 200, epoch_rows=rows)
    epoch_rows = max(2 * rows, 4000)
    examples = min(max(9500 * math.sqrt(rows), 36 * rows), _MOST_EXAMPLES[free_text > 0.5])
    large = rows > 50_000
    recipe = Recipe(
        epochs=settings.epochs or math.ceil(examples / epoch_rows),
        epoch_rows=epoch_rows,
        batch_rows=512 if rows > 10_000 else 128,
        decoder=DecoderShape(
            width=128,
            digit_width=64,
            head_width=384,
            prefix_slots=8191 if large else 2039,
            dropout=0.0,
        ),
        min_piece_count=5,
        min_pair_count=4 if large else 10,
        teacher_forcing=1.0,
        pretrained_rate=3e-5,
        adam_rate=3e-3,
        embedding_rate=0.05,
        class_rate=0.01,
        muon_rate=0.015,
        weight_decay=0.05,
        embedding_decay=0.05,
        decay="linear",
        skip_shared_digits=True,
        implied_share=0.5,
        jitter_m=2.5,
        beam_width=16 if large else 6,
    )
    if free_text <= 0.5:
        return recipe
    return replace(
        recipe,
        decoder=replace(recipe.decoder, prefix_slots=0),
        encoder={"layers": 1, "part_dropout": 0.25},
        min_piece_count=8,
        min_pair_count=2,
        embedding_rate=0.1,
        muon_rate=0.02,
        weight_decay=0.1,
        embedding_decay=0.1,
        implied_share=0.0,
        jitter_m=20.0,
        token_dropout=0.15,
        beam_width=16,
    )
