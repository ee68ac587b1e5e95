"""Comparing a report with an earlier one."""

from collections.abc import Iterator

from hagm_bench.speed.report import Report, Row
from hagm_sdk.errors import ConfigError

_TIMING_NOISE = 0.2
_RISES = {
    "p50_ms": (_TIMING_NOISE, 0.0),
    "load_s": (_TIMING_NOISE, 0.2),
    "peak_mb": (0.2, 0.0),
    "median_m": (0.02, 0.0),
    "mean_m": (0.02, 0.0),
}
"""The share, and the amount on top of it, by which each figure may rise."""
_SAME_TOKEN_FALL = 0.001


def regressions(old: Report, new: Report) -> list[str]:
    """One line for each figure that is worse than in `old` by more than noise."""
    if len({(report.texts_digest, report.threads, report.beam_width) for report in (old, new)}) > 1:
        raise ConfigError(
            f"the baseline is of other texts, threads or beams: {old.texts:,} from {old.source}, "
            f"with --threads {old.threads} --beam-width {old.beam_width}"
        )
    found = []
    for name, before in old.rows.items():
        if name in new.rows:
            worse = _worse(before, new.rows[name], old.reference == new.reference)
            found += [
                f"{name}: {what} went from {was:.4g} to {now:.4g}" for what, was, now in worse
            ]
        else:
            found.append(f"{name}: {new.skipped.get(name, 'no longer measured')}")
    return found


def _worse(old: Row, new: Row, same_reference: bool) -> Iterator[tuple[str, float, float]]:
    for figure, (share, amount) in _RISES.items():
        was, now = getattr(old, figure), getattr(new, figure)
        if None not in (was, now) and now > was * (1 + share) + amount:
            yield figure, was, now
    for size, was in old.rows_per_s.items():
        if (now := new.rows_per_s.get(size, was)) < was * (1 - _TIMING_NOISE):
            yield f"rows_per_s at {size}", was, now
    was, now = old.same_token or 0.0, new.same_token or 0.0
    if same_reference and now < was - _SAME_TOKEN_FALL:
        yield "same_token", was, now
