"""Writing a run's graphs into a model folder."""

from dataclasses import replace
from pathlib import Path

import onnx

from hagm_export.half import write_half_graphs
from hagm_export.parity import Parity
from hagm_export.probes import write_probes
from hagm_export.quantization import quantize
from hagm_export.samples import draw_sample
from hagm_export.slimming import is_as_accurate, is_compact
from hagm_export.tracing import trace_attention, trace_decoder_step, trace_encoder, trace_search
from hagm_export.weights import save_sharing_weights
from hagm_sdk.explain.replay import ATTENTION, ENCODER
from hagm_sdk.network.backends.base import Width
from hagm_sdk.network.backends.onnx_runtime import SEARCH_GRAPHS
from hagm_train import Run
from hagm_train.model.hagm import HAGM

DECODER_STEP = "decoder_step.onnx"

_SAMPLE_ROWS = 256


def write_graphs(run: Run, folder: Path, int8: bool) -> str:
    """Write every graph of the model, and raise if one of them disagrees with PyTorch.

    Returns the precision that the CPU is to use. INT8 is written if it is that, or is asked for.
    """
    model = run.model
    parity = Parity(run, draw_sample(run, _SAMPLE_ROWS, seed=0), folder)
    graphs = {
        ENCODER: trace_encoder(model),
        DECODER_STEP: trace_decoder_step(model),
        SEARCH_GRAPHS["fp32"]: trace_search(model),
        ATTENTION: trace_attention(model),
    }
    lossless = False
    if is_compact(run):  # Its embeddings are most of it, and are not stored again.
        quantized = _quantized(run)
        lossless = is_as_accurate(replace(run, method=quantized), run)
        if int8 or lossless:
            graphs[SEARCH_GRAPHS["int8"]] = trace_search(quantized)
    elif int8:
        onnx.save(trace_search(_quantized(run)), folder / SEARCH_GRAPHS["int8"])
    save_sharing_weights(graphs, folder)
    parity.check_parts(ENCODER, DECODER_STEP)
    parity.check_search()
    parity.check_attention(ATTENTION)
    write_probes(run, folder)
    write_half_graphs(folder)
    if int8 or lossless:
        parity.check_int8()
    return "int8" if lossless else "fp32"


def _quantized(run: Run) -> HAGM:
    calibration = draw_sample(run, _SAMPLE_ROWS, seed=1)
    return quantize(run.model, calibration.batches, Width(run.description.beam_width))
