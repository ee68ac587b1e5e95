"""The errors that a user can cause and mend. The command line prints them as one line."""

import importlib
from types import ModuleType


class HagmError(Exception):
    """Base of every error that this package raises on purpose."""


class ConfigError(HagmError, ValueError):
    """An option or argument has a value that cannot work."""


class TableError(HagmError, ValueError):
    """A table cannot be read, or its contents cannot be used."""


class FolderError(HagmError, ValueError):
    """A run or model folder is missing, damaged, too new or in the way."""


class BackendError(HagmError, RuntimeError):
    """A back end cannot run here, or gives wrong answers."""


class WorkerError(HagmError, RuntimeError):
    """A job's worker process cannot start, or has died."""


class ClosedError(HagmError, RuntimeError):
    """A `Geocoder` is used after it was closed."""

    def __str__(self) -> str:
        return "This Geocoder is closed. Load a new one"


class MissingExtraError(HagmError, ImportError):
    """An optional dependency is not installed."""


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, or say which extra installs what it lacks."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{error.name} is not installed. "
            f'In the hagm-sdk checkout, run: pip install ".[{extra}]"'
        ) from error
