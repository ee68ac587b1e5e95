"""What the `cpu` and `cuda` back ends share: an ONNX Runtime session of the whole search."""

import os
import sys
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hagm_sdk.errors import BackendError, ConfigError, require
from hagm_sdk.folder.manifest import ModelFolder
from hagm_sdk.network.backends.base import TokenIds, Width

WEIGHTS = "weights.bin"
"""The external data of every graph, but for the INT8 one of a pretrained encoder."""
SEARCH_GRAPHS = {"fp32": "search.onnx", "int8": "search.int8.onnx"}

_LARGEST_BARE_GRAPH = 16 << 20
"""In bytes. A larger file holds its own weights."""
_NO_TELEMETRY = "ORT_DISABLE_TELEMETRY"
_FATAL_ONLY = 4  # Errors reach us as exceptions, so ONNX Runtime need not print them too.


def import_runtime(extra: str) -> ModuleType:
    """The `onnxruntime` module, told not to report our sessions to its maker.

    Importing it starts an uploader that the API cannot stop. Only a variable prevents that, so
    it is set for the length of the import.
    """
    quieten = "onnxruntime" not in sys.modules and _NO_TELEMETRY not in os.environ
    if quieten:
        os.environ[_NO_TELEMETRY] = "1"
    try:
        runtime = require("onnxruntime", extra)
    finally:
        if quieten:
            os.environ.pop(_NO_TELEMETRY, None)
    runtime.disable_telemetry_events()
    return runtime


def search_files(model: ModelFolder, precision: str) -> list[Path]:
    """The checked files of a precision's search: the graph, and any that it refers to."""
    name = SEARCH_GRAPHS[precision]
    if precision == "int8" and not model.has(name):
        raise ConfigError(f"{model.path} has no INT8 variant. Export it again with --int8")
    graph = model.file(name)
    shares = graph.stat().st_size < _LARGEST_BARE_GRAPH and WEIGHTS.encode() in graph.read_bytes()
    return [graph, model.file(WEIGHTS)] if shares else [graph]


def open_session(
    runtime: ModuleType,
    files: list[Path],
    threads: int = 1,
    provider: str = "CPUExecutionProvider",
    provider_options: dict[str, Any] | None = None,
) -> Any:
    """A session of the graph `files[0]` on exactly the provider asked for."""
    graph, *external = files
    options = runtime.SessionOptions()
    options.log_severity_level = _FATAL_ONLY
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # Given a path, ONNX Runtime keeps the file mapped, and replacing it would crash a service.
    buffers = [np.memmap(path, mode="r") for path in external]
    options.add_external_initializers_from_files_in_memory(
        [path.name for path in external], buffers, [len(buffer) for buffer in buffers]
    )
    try:
        session = runtime.InferenceSession(
            os.fspath(graph), options, [provider], [provider_options or {}], enable_fallback=False
        )
    except Exception as error:  # Its exceptions have no base class of their own.
        raise BackendError(f"ONNX Runtime cannot load {graph}: {first_line(error)}") from error
    if provider not in session.get_providers():
        raise BackendError(
            f"ONNX Runtime could not start its {provider}, and would use the CPU. It needs a GPU "
            "with its driver, and the CUDA libraries. For those, in the hagm-sdk checkout, run: "
            'pip install ".[gpu]"'
        )
    return session


def search_inputs(ids: TokenIds, width: Width, steps: int) -> dict[str, NDArray[Any]]:
    """The inputs of a search graph, whose outputs are the fields of `Beams`."""
    return {"ids": ids, "widths": _widths(width, steps)}


@cache
def _widths(width: Width, steps: int) -> NDArray[np.int64]:
    return np.array(width.by_step(steps), np.int64)


def first_line(error: Exception) -> str:
    """The start of one of ONNX Runtime's long messages."""
    return str(error).strip().partition("\n")[0]
