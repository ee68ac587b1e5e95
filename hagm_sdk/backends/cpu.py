"""ONNX Runtime on the CPU."""

import numpy as np

from hagm_sdk.backends.base import Backend, Beams, TokenIds
from hagm_sdk.errors import require
from hagm_sdk.manifest import ModelFolder


class CpuBackend(Backend):
    """Runs the whole search as one graph."""

    name = "cpu"
    batch_tokens = 1024

    def __init__(self, model: ModelFolder, precision: str | None, threads: int | None) -> None:
        runtime = require("onnxruntime", "cpu")
        self.precision = "fp32"
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = runtime.InferenceSession(
            model.file("search.onnx"), options, providers=["CPUExecutionProvider"]
        )

    def search(self, ids: TokenIds, width: int) -> Beams:
        return Beams(*self._session.run(None, {"ids": ids, "width": np.array(width, np.int64)}))

    def close(self) -> None:
        """The session goes with this object."""
