"""Holding the exported graphs to the PyTorch model."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
import torch

from hagm_export.attention import retrace
from hagm_export.samples import Sample
from hagm_sdk.errors import BackendError
from hagm_sdk.geometry.cells import START
from hagm_sdk.geometry.metrics import summarize
from hagm_sdk.geometry.sphere import length
from hagm_sdk.network.backends.base import WIDEST, Beams, TokenIds, Width
from hagm_sdk.network.backends.onnx_runtime import (
    SEARCH_GRAPHS,
    WEIGHTS,
    import_runtime,
    open_session,
    search_inputs,
)
from hagm_train import Run
from hagm_train.model.eager import EagerBackend

log = logging.getLogger(__name__)

_TOLERANCE = 2e-3
_TIED_SHARE = 0.01
"""Rounding may tip a tie between two beams, so this share of rows may differ."""
_INT8_AUC_LOSS = 0.01
"""About a tenth more error. A sample of this size cannot tell a smaller change from chance."""


class Parity:
    """PyTorch's answers to a sample, and the checks that raise unless a graph gives them too."""

    def __init__(self, run: Run, sample: Sample, folder: Path) -> None:
        self._run, self._sample, self._folder = run, sample, folder
        self._eager = EagerBackend(run.model)
        self._width = Width(run.description.beam_width)
        self._expected = Beams.joined(
            [self._eager.search(ids, self._width) for ids in sample.batches]
        )
        # A full window, and beside it a row that is mostly padding.
        tokens = sample.batches[0][0]
        self._extremes = np.tile(np.resize(tokens, run.tokenizer.window), (2, 1))
        self._extremes[1, 2:] = run.tokenizer.pad_id

    def _open(self, *names: str) -> Any:
        return open_session(import_runtime("cpu"), [self._folder / name for name in names])

    def _search(self, session: Any, ids: TokenIds, width: Width) -> Beams:
        inputs = search_inputs(ids, width, self._run.model.grid.steps)
        return Beams(*session.run(Beams._fields, inputs))

    @torch.inference_mode()
    def check_parts(self, encoder: str, decoder_step: str) -> None:
        """Compare every output of the encoder graph, and of two steps of the decoder's."""
        model = self._run.model
        encode, step = self._open(encoder, WEIGHTS), self._open(decoder_step, WEIGHTS)
        for ids in (self._extremes, self._sample.batches[-1][:1]):
            encoded = model.encode(torch.from_numpy(ids))
            _check_outputs(encoder, encode, {"ids": ids}, encoded)
            codes, hidden = torch.full((len(ids), 1), START), encoded.hidden
            for _ in range(2):
                inputs = {"codes": codes, "hidden": hidden}
                inputs |= {"memory": encoded.memory, "mask": encoded.mask}
                logits, hidden = model.decoder(**inputs)
                _check_outputs(decoder_step, step, inputs, (logits, hidden))
                codes = (codes[:, :, None] * 16 + torch.arange(16)).flatten(1)
                hidden = hidden.repeat_interleave(16, dim=1)

    @torch.inference_mode()
    def check_attention(self, name: str) -> None:
        """Compare the probabilities and the attention along each row's likeliest cell."""
        model, session = self._run.model, self._open(name, WEIGHTS)
        steps = model.grid.steps
        for ids in (self._extremes, self._sample.batches[-1][:1]):
            memory, mask, hidden, _ = encoded = model.encode(torch.from_numpy(ids))
            codes = model.search(encoded, [1] * steps)[0] >> 4 * torch.arange(steps, 0, -1)
            inputs = {"codes": codes, "hidden": hidden, "memory": memory, "mask": mask}
            _check_outputs(name, session, inputs, retrace(model, **inputs))

    def check_search(self) -> None:
        """Compare the FP32 search on the sample, and on odd shapes at other beam widths."""
        session = self._open(name := SEARCH_GRAPHS["fp32"], WEIGHTS)
        found = Beams.joined(
            [self._search(session, ids, self._width) for ids in self._sample.batches]
        )
        agreeing = [_agreeing(found, self._expected)]
        for ids, width in ((self._extremes, WIDEST), (self._sample.batches[-1][:1], Width(1))):
            agreeing.append(
                _agreeing(self._search(session, ids, width), self._eager.search(ids, width))
            )
        if agreeing[0].mean() < 1 - _TIED_SHARE or not all(rows.any() for rows in agreeing):
            rows = np.concatenate(agreeing)
            raise _disagreement(name, f"{np.sum(~rows)} of {len(rows)} rows get other cells")

    def check_int8(self) -> None:
        """Compare the INT8 search's errors in metres, as it is bound to pick some other cells."""
        session = self._open(name := SEARCH_GRAPHS["int8"], WEIGHTS)
        found = Beams.joined(
            [self._search(session, ids, self._width) for ids in self._sample.batches]
        )
        exact, rounded = (
            summarize(length(self._run.model.grid.centres(beams.codes[:, 0]) - self._sample.xyz))
            for beams in (self._expected, found)
        )
        change = f"the median error goes from {exact.median_m:.1f} m to {rounded.median_m:.1f} m"
        if not np.isfinite(found.log_probs).all() or exact.auc - rounded.auc > _INT8_AUC_LOSS:
            raise _disagreement(name, f"{change}. Export without --int8")
        same = np.mean(found.codes[:, 0] == self._expected.codes[:, 0])
        log.info("INT8 picks PyTorch's cell for %.0f%% of a sample, and %s", 100 * same, change)


def _close(found: Any, expected: Any) -> Any:
    return np.isclose(found, expected, rtol=_TOLERANCE, atol=_TOLERANCE)


def _agreeing(found: Beams, expected: Beams) -> Any:
    """Which rows have the same best cell, and the same scores for all beams and signals."""
    return (
        (found.codes[:, 0] == expected.codes[:, 0])
        & _close(found.log_probs, expected.log_probs).all(1)
        & _close(found.signals, expected.signals).all(1)
    )


def _check_outputs(name: str, session: Any, inputs: dict[str, Any], expected: Any) -> None:
    found = session.run(None, {key: np.asarray(value) for key, value in inputs.items()})
    for output, ours, theirs in zip(session.get_outputs(), found, expected, strict=True):
        if ours.shape != theirs.shape or not _close(ours, theirs.numpy()).all():
            raise _disagreement(name, f"its output `{output.name}` differs")


def _disagreement(name: str, how: str) -> BackendError:
    return BackendError(f"no model was written, as {name} disagrees with PyTorch: {how}")
