"""The training loop, and the checkpoint that lets it go on after a kill."""

import json
import time
from collections import defaultdict
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from hagm_sdk.folder.atomic import writing_file
from hagm_train.data.batches import Batches
from hagm_train.loop.optimizers import Optimizers
from hagm_train.model.method import Batch, Method

CHECKPOINT = "checkpoint.safetensors"
_CHECKPOINT_EVERY_S = 30.0

Scores = dict[str, float]


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware computes in it, since emulating it is slower than FP32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def loss_of(model: Method, batch: Batch, teacher_forcing: float) -> Tensor:
    """The method's own loss, plus what trains the encoder's two signals."""
    encoded = model.encode(batch.ids)
    locating = model.loss(encoded, batch, teacher_forcing)
    doubt, log_spread = encoded.signals.float().unbind(1)
    miss = (
        (model.guess(encoded.memory[:, 0]).float() - batch.offsets).square().sum(1) + 1e-4
    ).sqrt()
    guessing = miss * (-log_spread).exp() + log_spread  # A Laplace likelihood.
    doubting = functional.binary_cross_entropy_with_logits(doubt, batch.made_up)
    return ((locating + 0.2 * guessing) * (1 - batch.made_up)).mean() + 3 * doubting


class Fit:
    """A training in progress. `best` holds the weights that validated best so far."""

    def __init__(self, model: Method, batches: Batches, folder: Path) -> None:
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.dtype = fast_dtype(self.device)
        self.model = model.to(self.device)
        self.batches = batches
        self.optimizers = Optimizers(model, batches.recipe, self.dtype)
        self.checkpoint = folder / CHECKPOINT
        self.history: list[Scores] = []
        self.best: dict[str, Tensor] = {}
        self._steps = 0
        """Those of the current epoch that are done."""
        self._random: Tensor | None = None
        """PyTorch's random state after them, if they were done before a kill."""
        self._saved = time.monotonic()
        if self.checkpoint.exists():
            self._restore()

    def _random_module(self) -> Any:
        return torch.cuda if self.device.type == "cuda" else torch

    def _save_if_due(self) -> None:
        if time.monotonic() - self._saved >= _CHECKPOINT_EVERY_S:
            self._save()

    def _save(self) -> None:
        groups = {
            "model": self.model.state_dict(),
            "best": self.best,
            "optimizer": self.optimizers.tensors(),
            "random": {self.device.type: self._random_module().get_rng_state()},
        }
        tensors = {
            f"{group}/{name}": t for group, named in groups.items() for name, t in named.items()
        }
        with writing_file(self.checkpoint) as scratch:
            position = {"history": json.dumps(self.history), "steps": str(self._steps)}
            save_file(tensors, scratch, metadata=position)
        self._saved = time.monotonic()

    def _restore(self) -> None:
        groups: dict[str, dict[str, Tensor]] = defaultdict(dict, best=self.best)
        for key, tensor in load_file(self.checkpoint).items():
            group, name = key.split("/")
            groups[group][name] = tensor.clone()  # Let go of the file, which will be replaced.
        self.model.load_state_dict(groups["model"])
        self.optimizers.restore(groups["optimizer"])
        with safe_open(self.checkpoint, "pt") as file:
            self.history = json.loads(file.metadata()["history"])
            self._steps = int(file.metadata().get("steps", 0))
        self._random = groups["random"].get(self.device.type)

    def _train_epoch(self, epoch: int, bar: tqdm) -> None:
        recipe = self.batches.recipe
        torch.manual_seed(self.batches.seed * 100_003 + epoch)
        if self._steps and self._random is not None:
            self._random_module().set_rng_state(self._random)
        self.model.train()
        batches = self.batches.epoch(epoch)
        bar.update(skipped := sum(len(batch.ids) for batch in islice(batches, self._steps)))
        done = epoch * recipe.epoch_rows + skipped
        for batch in batches:
            batch = Batch(*(tensor.to(self.device) for tensor in batch))
            with torch.autocast(
                self.device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16
            ):
                loss = loss_of(self.model, batch, recipe.teacher_forcing)
            loss.backward()
            self.optimizers.step(done / (recipe.epochs * recipe.epoch_rows))
            done += len(batch.ids)
            bar.update(len(batch.ids))
            self._steps += 1
            self._save_if_due()
        self._steps = 0
        self.model.eval()

    def run(self, validate: Callable[[], Scores], progress: bool) -> None:
        """Train the epochs that are left. `validate` gives `auc`, `median_m` and `mean_m`."""
        recipe = self.batches.recipe
        with tqdm(
            desc="training",
            total=recipe.epochs * recipe.epoch_rows,
            initial=len(self.history) * recipe.epoch_rows,
            unit=" rows",
            unit_scale=True,
            mininterval=1,
            disable=not progress,
        ) as bar:
            for epoch in range(len(self.history), recipe.epochs):
                self._train_epoch(epoch, bar)
                scores = validate()
                if all(scores["auc"] >= earlier["auc"] for earlier in self.history):
                    self.best = {
                        k: v.to("cpu", copy=True) for k, v in self.model.state_dict().items()
                    }
                self.history.append(scores)
                bar.set_postfix_str(
                    f"validation median {scores['median_m']:.1f} m, mean {scores['mean_m']:.1f} m"
                )
                self._save_if_due()
