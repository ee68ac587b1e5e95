"""The best other way to run a model: the loop that anyone would write around a stock export."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import s2sphere
import tokenizers

from hagm_sdk.folder.files import TOKENIZER
from hagm_sdk.folder.manifest import ModelFolder
from hagm_sdk.geometry.cells import START, Codes
from hagm_sdk.geometry.sphere import Floats, geometric_median, to_latlon
from hagm_sdk.network.backends.base import Width
from hagm_sdk.network.backends.cores import usable_cores
from hagm_sdk.network.backends.onnx_runtime import import_runtime
from hagm_sdk.network.search import BLENDED_M
from hagm_sdk.text.normalize import normalize_batch

_BATCH_ROWS = 256


class UntunedLoop:
    """Greedy decoding by NumPy's argmax, over default sessions of the encoder and of the step.

    Those two graphs are as `torch.onnx.export` wrote them. Only the normalizer is ours.
    """

    def __init__(self, model: ModelFolder, threads: int | None) -> None:
        runtime, manifest = import_runtime("cpu"), model.manifest
        options = runtime.SessionOptions()
        if (threads := threads or usable_cores()) != os.cpu_count():
            options.intra_op_num_threads = threads  # By default it would take the whole machine.
        self._encoder, self._step = (
            runtime.InferenceSession(model.file(name), options, ["CPUExecutionProvider"])
            for name in ("encoder.onnx", "decoder_step.onnx")
        )
        self._tokenizer = tokenizers.Tokenizer.from_file(str(model.file(TOKENIZER)))
        self._tokenizer.enable_padding(pad_id=manifest.pad_id)
        self._tokenizer.enable_truncation(manifest.window)
        self._grid, self._fold = replace(manifest.grid, coarse=False), model.folding
        self._unspelt_bits = 4 * manifest.grid.coarse
        self._digit_masks = np.where(self._grid.valid_digits(), 0, -np.inf).astype(np.float32)

    def __call__(self, texts: Sequence[str]) -> tuple[Floats, Floats, Any]:
        """The latitude, longitude and best cell's code of each text."""
        parts = []
        for start in range(0, len(texts), _BATCH_ROWS):
            normal = normalize_batch(texts[start : start + _BATCH_ROWS], self._fold)
            rows = self._tokenizer.encode_batch(normal)
            ids = np.array([row.ids for row in rows], np.int32)
            parts.append(self._locate(*self._encoder.run(None, {"ids": ids})[:3]))
        lat, lon, codes = map(np.concatenate, zip(*parts, strict=True))
        return lat, lon, codes

    def _locate(self, memory: Any, mask: Any, hidden: Any) -> tuple[Floats, Floats, Codes]:
        codes = np.full((len(memory), 1), START)
        for digit_mask in self._digit_masks:
            inputs = {"codes": codes, "hidden": hidden, "memory": memory, "mask": mask}
            logits, hidden = self._step.run(None, inputs)
            codes = codes * 16 + (logits + digit_mask).argmax(-1)
        cells = map(s2sphere.CellId.from_token, map(self._grid.token, codes[:, 0].tolist()))
        centres = (cell.to_lat_lng() for cell in cells)
        lat, lon = np.array([(point.lat().degrees, point.lng().degrees) for point in centres]).T
        return lat, lon, codes[:, 0] >> self._unspelt_bits


class UntunedBeams(UntunedLoop):
    """That loop doing our work: as many beams after each digit, and their median for an answer."""

    def __init__(self, model: ModelFolder, threads: int | None, width: int) -> None:
        super().__init__(model, threads)
        self._grid = model.manifest.grid
        self._widths = Width(width).by_step(self._grid.steps)

    def _locate(self, memory: Any, mask: Any, hidden: Any) -> tuple[Floats, Floats, Codes]:
        rows = np.arange(len(memory))[:, None]
        codes, totals = np.full(rows.shape, START), np.zeros(rows.shape, np.float32)
        for digit_mask, width in zip(self._digit_masks, self._widths, strict=False):
            inputs = {"codes": codes, "hidden": hidden, "memory": memory, "mask": mask}
            logits, hidden = self._step.run(None, inputs)
            scores = (totals[:, :, None] + _log_softmax(logits + digit_mask)).reshape(len(rows), -1)
            choice = np.argsort(-scores)[:, :width]
            beam, digit = np.divmod(choice, 16)
            codes, totals = codes[rows, beam] * 16 + digit, scores[rows, choice]
            hidden = hidden[rows, beam]
        weights = np.exp(_log_softmax(totals), dtype=float)
        median = geometric_median(self._grid.centres(codes), weights, BLENDED_M)
        return *to_latlon(median), codes[:, 0]


def _log_softmax(logits: Any) -> Any:
    shifted = logits - logits.max(-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))
