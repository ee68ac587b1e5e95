"""How far the host's work and the graphs are from what bounds them."""

from collections.abc import Iterator
from functools import partial
from typing import Any
from unittest import mock

import numpy as np
import tokenizers

from hagm_bench.interfaces.task import Figures, Task
from hagm_sdk import Geocoder
from hagm_sdk.errors import require
from hagm_sdk.explain.replay import ENCODER
from hagm_sdk.folder.files import TOKENIZER
from hagm_sdk.folder.manifest import ModelFolder
from hagm_sdk.network.backends import open_backend
from hagm_sdk.network.backends.base import Backend, Beams, TokenIds, Width
from hagm_sdk.network.backends.cuda import CudaBackend
from hagm_sdk.network.backends.onnx_runtime import WEIGHTS, import_runtime, open_session
from hagm_sdk.text.normalize import normalize_batch

_SIDE = 1024
_PRODUCT = f"""<ir_version: 8, opset_import: ["" : 17]>
product (float[{_SIDE},{_SIDE}] a) => (float[{_SIDE},{_SIDE}] b) {{ b = MatMul(a, weights) }}"""


class _Replay(Backend):
    """Asks the `cpu` back end about each batch once, and repeats its answer from then on."""

    name, precision = "replay", "fp32"

    def __init__(self, model: ModelFolder, batch_tokens: int | None = None) -> None:
        self.real = open_backend(model, "cpu", "fp32", threads=1)
        self.batch_tokens = batch_tokens or self.real.batch_tokens
        self.batches: list[TokenIds] = []
        self._answers: dict[bytes, Beams] = {}

    def geocoder(self, model: str) -> Geocoder:
        with mock.patch("hagm_sdk.geocoder.open_backend", return_value=self):
            return Geocoder(model, address_book=False)

    def search(self, ids: TokenIds, width: Width) -> Beams:
        if (key := ids.tobytes()) not in self._answers:
            self.batches.append(ids)
            self._answers[key] = self.real.search(ids, width)
        return self._answers[key]

    def close(self) -> None:
        self.real.close()


def host(task: Task) -> Iterator[Figures]:
    """All of `geocode_batch` but the back end, in a GPU's batches, beside the bare tokenizer."""
    model = ModelFolder.open(task.model)
    bare = tokenizers.Tokenizer.from_file(str(model.file(TOKENIZER)))
    with _Replay(model, CudaBackend.batch_tokens).geocoder(task.model) as geocoder:
        geocoder.geocode_batch(task.texts)
        host_s, bare_s = task.time(
            partial(geocoder.geocode_batch, task.texts),
            partial(bare.encode_batch_fast, normalize_batch(task.texts, model.folding)),
        )
    yield {
        "rows/s": len(task.texts) / host_s,
        "tokenizer's rows/s": len(task.texts) / bare_s,
        "time / tokenizer's": host_s / bare_s,
    }


def _multiply_adds(task: Task, batches: list[TokenIds], width: Width) -> tuple[int, int]:
    """Those of the encoder and of the decoder, less the products that the graph looks up."""
    torch = require("torch", "train")
    counter = partial(require("torch.utils.flop_counter", "train").FlopCounterMode, display=False)
    model = require("hagm_train", "train").Run.open(task.run).model.requires_grad_(False)
    with counter() as encoder:
        encoded = [model.encode(torch.from_numpy(ids)) for ids in batches]
    steps = [require("hagm_export.folding", "train").FoldedSteps(model.decoder) for _ in batches]
    with counter() as decoder:
        for batch, step in zip(encoded, steps, strict=True):
            model.search(batch, width.by_step(model.grid.steps), step)
    return encoder.get_total_flops() // 2, decoder.get_total_flops() // 2


def _large_product(task: Task, runtime: Any) -> partial[Any]:
    onnx, path = require("onnx", "train"), task.scratch / "product.onnx"
    matrix = np.random.default_rng(0).random((_SIDE, _SIDE), np.float32)
    model = require("onnx.parser", "train").parse_model(_PRODUCT)
    model.graph.initializer.append(onnx.numpy_helper.from_array(matrix, "weights"))
    onnx.save(model, path)
    return partial(open_session(runtime, [path]).run, None, {"a": matrix})


def peak(task: Task) -> Iterator[Figures]:
    """The FP32 graphs beside one large matrix product, each on one thread."""
    model, runtime, texts = ModelFolder.open(task.model), import_runtime("cpu"), task.texts[:1024]
    replay, width = _Replay(model), Width(model.manifest.beam_width)
    encoder = open_session(runtime, [model.file(ENCODER), model.file(WEIGHTS)])
    with replay.geocoder(task.model) as geocoder:
        geocoder.geocode_batch(texts)
        product_s, encoder_s, search_s = task.time(
            _large_product(task, runtime),
            lambda: [encoder.run(["signals"], {"ids": ids}) for ids in replay.batches],
            lambda: [replay.real.search(ids, width) for ids in replay.batches],
        )
    rows, peak_rate = sum(map(len, replay.batches)), _SIDE**3 / product_s
    seconds = {"encoder": encoder_s, "decoder": search_s - encoder_s}
    for part, count in zip(seconds, _multiply_adds(task, replay.batches, width), strict=True):
        yield {
            "part": part,
            "multiply-adds a row": count // rows,
            "µs a row": 1e6 * seconds[part] / rows,
            "G a second": count / seconds[part] / 1e9,
            "peak G a second": peak_rate / 1e9,
            "share of peak": count / seconds[part] / peak_rate,
        }
