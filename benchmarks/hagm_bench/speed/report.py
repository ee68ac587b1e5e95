"""A benchmark's figures, as JSON and as text."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from hagm_sdk.errors import ConfigError


@dataclass(frozen=True)
class Row:
    """One contender's figures. None is what could not be measured."""

    p50_ms: float
    p95_ms: float
    p99_ms: float
    rows_per_s: dict[str, float]
    """By batch size, ascending."""
    load_s: float
    """From the start of a process to its first answer."""
    peak_mb: float | None
    median_m: float | None = None
    mean_m: float | None = None
    same_token: float | None = None
    """The share of texts that get the reference's cell."""
    median_change: float | None = None
    """Relative to the reference's error: 0.02 is 2% worse."""
    mean_change: float | None = None
    speedup_one: float | None = None
    """Over eager PyTorch on the same device."""
    speedup_batch: float | None = None
    over_untuned_one: float | None = None
    """The speed-up over the untuned ONNX Runtime loop."""
    over_untuned_batch: float | None = None
    over_beams_one: float | None = None
    """The speed-up over that loop with our beams."""
    over_beams_batch: float | None = None

    @property
    def bulk_rows_per_s(self) -> float:
        """The throughput of the largest batch."""
        return list(self.rows_per_s.values())[-1]


@dataclass(frozen=True)
class Report:
    """The rows by contender, and what they were measured on."""

    source: str
    texts: int
    texts_digest: str
    beam_width: int
    threads: int
    machine: str
    versions: dict[str, str]
    reference: str
    """The row that parity is measured against."""
    rows: dict[str, Row]
    skipped: dict[str, str]
    """Why each of the other contenders does not run here."""

    def to_json(self) -> str:
        """What `read` reads."""
        return json.dumps(asdict(self), indent=1)

    @classmethod
    def read(cls, path: Path) -> "Report":
        """Load a saved report."""
        try:
            fields = json.loads(path.read_bytes())
            return cls(**fields | {"rows": {k: Row(**row) for k, row in fields["rows"].items()}})
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise ConfigError(f"{path} is not a report of `hagm-sdk bench --json`") from error

    def __str__(self) -> str:
        sizes = next(iter(self.rows.values())).rows_per_s
        speed = [["", "p50 ms", "p95", "p99", *(f"rows/s at {size}" for size in sizes)]]
        speed[0] += ["x PyTorch", "x untuned", "x with beams"]
        parity = [["", "load s", "peak MB", "same token", "median m", "change", "mean m", "change"]]
        for name, row in self.rows.items():
            speed.append(
                [name, *(f"{ms:.3f}" for ms in (row.p50_ms, row.p95_ms, row.p99_ms))]
                + [f"{rate:,.0f}" for rate in row.rows_per_s.values()]
                + [_pair(row.speedup_one, row.speedup_batch)]
                + [_pair(row.over_untuned_one, row.over_untuned_batch)]
                + [_pair(row.over_beams_one, row.over_beams_batch)]
            )
            parity.append(
                [
                    *(name, f"{row.load_s:.2f}", _cell(row.peak_mb, ".0f")),
                    _cell(row.same_token, ".2%"),
                    *(_cell(row.median_m, ".1f"), _cell(row.median_change, "+.1%")),
                    *(_cell(row.mean_m, ".1f"), _cell(row.mean_change, "+.1%")),
                ]
            )
        versions = ", ".join(f"{name} {version}" for name, version in self.versions.items())
        heading = (
            f"{self.texts:,} distinct texts from {self.source}; beam width {self.beam_width}; "
            f"threads: {self.threads}\n{self.machine}; {versions}"
        )
        notes = [
            f"Parity is against {self.reference}. x is the speed-up, for one text / in batches.",
            "`untuned-onnx` is a plain greedy loop over ONNX Runtime's default sessions.",
            "`untuned-beams` is that loop doing our work: the same beams and the same answer.",
            "`no-book` and `defaults` are Geocoder itself. The other rows are the bare network.",
            *(f"Skipped {name}: {reason}" for name, reason in self.skipped.items()),
        ]
        return "\n\n".join([heading, aligned(speed), aligned(parity), "\n".join(notes)])


def _cell(value: float | None, style: str) -> str:
    return "-" if value is None else format(value, style)


def _pair(one: float | None, batch: float | None) -> str:
    return "-" if one is None else f"{one:.1f} / {batch:.1f}"


def aligned(lines: list[list[str]]) -> str:
    """A table in plain text."""
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in lines
    )
