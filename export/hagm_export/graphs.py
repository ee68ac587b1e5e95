"""Writing a run's graphs into a model folder."""

from pathlib import Path

import onnx

from hagm_export.tracing import trace_decoder_step, trace_encoder, trace_search
from hagm_train import Run


def write_graphs(run: Run, folder: Path, int8: bool) -> None:
    """Write every graph of the model."""
    onnx.save(trace_encoder(run.model), folder / "encoder.onnx")
    onnx.save(trace_decoder_step(run.model), folder / "decoder_step.onnx")
    onnx.save(trace_search(run.model), folder / "search.onnx")
