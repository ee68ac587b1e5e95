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
from hagm_sdk.geometry.sphere import Floats
from hagm_sdk.network.backends.base import TokenIds
from hagm_sdk.network.backends.cores import usable_cores
from hagm_sdk.network.backends.onnx_runtime import import_runtime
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
        """The latitude, longitude and cell code of each text."""
        codes: list[int] = []
        for start in range(0, len(texts), _BATCH_ROWS):
            normal = normalize_batch(texts[start : start + _BATCH_ROWS], self._fold)
            rows = self._tokenizer.encode_batch(normal)
            codes += self._spell(np.array([row.ids for row in rows], np.int32)).tolist()
        centres = (
            s2sphere.CellId.from_token(self._grid.token(code)).to_lat_lng() for code in codes
        )
        lat, lon = np.array([(point.lat().degrees, point.lng().degrees) for point in centres]).T
        return lat, lon, np.array(codes) >> self._unspelt_bits

    def _spell(self, ids: TokenIds) -> Codes:
        memory, mask, hidden, _ = self._encoder.run(None, {"ids": ids})
        codes = np.full((len(ids), 1), START)
        for digit_mask in self._digit_masks:
            inputs = {"codes": codes, "hidden": hidden, "memory": memory, "mask": mask}
            logits, hidden = self._step.run(None, inputs)
            codes = codes * 16 + (logits + digit_mask).argmax(-1)
        return codes[:, 0]
