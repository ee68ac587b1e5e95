import dataclasses
import re

import numpy as np
import onnx
import pytest
import torch

from hagm_export import export, folding, graphs, quantization
from hagm_export.quantization import Inputs, QuantizedLinear
from hagm_sdk.errors import BackendError
from hagm_train import Run
from hagm_train.model.hagm import HAGM, Decoder, DecoderShape


@pytest.fixture(scope="module")
def run(run_dir):
    return Run.open(run_dir)


def shapes(values):
    return {
        value.name: [axis.dim_param or axis.dim_value for axis in value.type.tensor_type.shape.dim]
        for value in values
    }


def test_the_encoder_and_the_step_have_the_documented_interface(model_dir, run):
    width = run.model.decoder.shape.width
    states = {"memory": ["rows", "length", width], "mask": ["rows", 1, "length"]}
    beams = ["rows", "beams"]
    encoder, step = (
        onnx.load(model_dir / name).graph for name in (graphs.ENCODER, graphs.DECODER_STEP)
    )
    assert shapes(encoder.input) == {"ids": ["rows", "length"]}
    assert shapes(encoder.output) == states | {"hidden": ["rows", 1, width], "signals": ["rows", 2]}
    assert shapes(step.input) == states | {"codes": beams, "hidden": [*beams, width]}
    assert list(shapes(step.output)) == ["logits", "next_hidden"]
    assert shapes(step.output)["logits"] == [*beams, 16]


@pytest.mark.parametrize("name", ["encoder.onnx", "decoder_step.onnx", "search.onnx"])
def test_fp32_graphs_are_standard_onnx_without_loops(model_dir, name):
    onnx.checker.check_model(model_dir / name, full_check=True)
    nodes = onnx.load(model_dir / name).graph.node
    operators = {node.op_type for node in nodes}
    assert {node.domain for node in nodes} == {""}
    assert "LayerNormalization" in operators
    assert not operators & {"GRU", "Loop", "If", "Scan"}


def test_each_weight_is_stored_once(model_dir, run):
    files = [path for path in model_dir.glob("*.onnx") if "int8" not in path.name]
    stored = sum(path.stat().st_size for path in [*files, model_dir / "weights.bin"])
    weights = sum(weight.nbytes for weight in run.model.state_dict().values())
    gru = sum(weight.nbytes for weight in run.model.decoder.gru.parameters())
    as_int8 = weights / 4
    assert stored < weights + as_int8 + 50_000 * len(files) + gru / 2


def test_graphs_name_no_path_of_the_exporting_machine(model_dir):
    for path in model_dir.glob("*.onnx"):
        assert not re.search(rb"site-packages|\w\.py\b", path.read_bytes()), path.name


@pytest.mark.parametrize(
    "shape",
    [DecoderShape(24, 8), DecoderShape(24, 40, head_width=32, prefix_slots=61)],
    ids=["plain", "with a head and prefixes"],
)
def test_other_decoder_shapes_pass_the_parity_check(run, tmp_path, shape):
    torch.manual_seed(0)
    encoder = run.model.encoder
    model = HAGM(encoder, encoder.shape.width, run.model.pad_id, shape, run.model.grid).eval()
    graphs.write_graphs(dataclasses.replace(run, method=model), tmp_path, int8=False)
    assert (tmp_path / "search.onnx").exists()
    assert not (tmp_path / "search.int8.onnx").exists()


def forget_a_bias(monkeypatch):
    start = folding.FoldedSteps.__init__

    def faulty(self, decoder):
        start(self, decoder)
        self.new_bias = self.new_bias * 0

    monkeypatch.setattr(folding.FoldedSteps, "__init__", faulty)


def trace_another_step(monkeypatch):
    read = Decoder.read
    monkeypatch.setattr(Decoder, "read", lambda *args: read(*args) + 0.1 * torch.jit.is_tracing())


def round_too_coarsely(monkeypatch):
    monkeypatch.setattr(quantization, "_HEADROOM", 1000)


@pytest.mark.parametrize(
    ("fault", "graph"),
    [
        (forget_a_bias, "search.onnx"),
        (trace_another_step, "decoder_step.onnx"),
        (round_too_coarsely, "search.int8.onnx"),
    ],
)
def test_a_graph_that_disagrees_leaves_no_model(run_dir, tmp_path, monkeypatch, fault, graph):
    fault(monkeypatch)
    with pytest.raises(BackendError, match=f"{graph} disagrees with PyTorch"):
        export(run_dir, tmp_path / "model", int8=True)
    assert not list(tmp_path.iterdir())


def test_int8_is_static_and_cannot_saturate_without_vnni(model_dir):
    graph = onnx.load(model_dir / "search.int8.onnx").graph
    constants = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    products = [node for node in graph.node if node.op_type == "MatMulIntegerToFloat"]
    assert products
    for node in products:
        weight, input_scale = (constants[name] for name in node.input[1:3])
        assert input_scale.size == 1
        assert 2 * 255 * int(np.abs(weight.astype(int)).max()) <= np.iinfo(np.int16).max


@torch.no_grad()
def test_a_huge_channel_does_not_drown_the_others():
    torch.manual_seed(0)
    layer, x = torch.nn.Linear(64, 32), torch.randn(200, 64)
    x[:, 0] *= 100
    layer.weight[:, 0] /= 100
    x[:, 1] = 0
    error = QuantizedLinear(layer, Inputs.of(x))(x) - layer(x)
    assert error.std() < 0.15 * layer(x).std()
