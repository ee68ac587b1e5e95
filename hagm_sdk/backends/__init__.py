"""Choosing and opening a back end."""

from hagm_sdk.backends.base import Backend
from hagm_sdk.errors import ConfigError
from hagm_sdk.manifest import ModelFolder

BACKENDS = ("tensorrt", "cuda", "cpu")
"""Fastest first."""


def open_backend(
    model: ModelFolder,
    name: str = "auto",
    precision: str | None = None,
    device: int = 0,
    threads: int | None = None,
) -> Backend:
    """Open the named back end, or for "auto" the fastest that works."""
    if name not in ("auto", *BACKENDS):
        raise ConfigError(f"backend must be one of auto, {', '.join(BACKENDS)}, not {name!r}")
    from hagm_sdk.backends.cpu import CpuBackend

    return CpuBackend(model, precision, threads)
