"""The optimizers, and their learning rates over time."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from hagm_train.model.method import Method
from hagm_train.settings import Recipe

_WARM_UP = 0.02
_FINAL_SHARE = 0.05
"""Of the peak rate, at the end of an exponential decay."""


class Muon(torch.optim.Optimizer):
    """Momentum whose update of each matrix is made nearly orthogonal.

    `torch.optim.Muon` always works in bfloat16, which crawls on a processor that lacks it.
    """

    def __init__(
        self, matrices: Iterable[Tensor], lr: float, decay: float, dtype: torch.dtype
    ) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": decay})
        self.dtype = dtype

    def _orthogonal(self, matrix: Tensor) -> Tensor:
        tall = matrix.shape[0] > matrix.shape[1]
        x = ((matrix.T if tall else matrix) / (matrix.norm() + 1e-7)).to(self.dtype)
        for _ in range(4):  # Newton-Schulz, with the coefficients that torch.optim.Muon uses.
            gram = x @ x.T
            x = torch.addmm(
                x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445
            )
        return x.T if tall else x

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        group = self.param_groups[0]
        for matrix in group["params"]:
            momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
            update = self._orthogonal(matrix.grad.lerp(momentum.lerp_(matrix.grad, 0.05), 0.95))
            scale = max(1.0, matrix.shape[0] / matrix.shape[1]) ** 0.5
            matrix.mul_(1 - group["lr"] * group["weight_decay"]).add_(
                update, alpha=-group["lr"] * scale
            )


class SparseRows(torch.optim.Optimizer):
    """AdamW for embeddings, at a cost that follows the batch and not the table.

    A row moves at once by what momentum would spread over the next steps, so the rates that suit
    AdamW suit this too. `torch.optim.SparseAdam` has no decay, and moves a rare row a tenth as far.
    """

    _MEMORY = 0.999
    _DECAY_EVERY = 16

    def __init__(self, tables: Iterable[Tensor], lr: float, decay: float) -> None:
        super().__init__(tables, {"lr": lr, "weight_decay": decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        group = self.param_groups[0]
        for table in group["params"]:
            state, gradient = self.state[table], table.grad.coalesce()
            rows, values = gradient.indices()[0], gradient.values()
            steps = int(state.setdefault("step", torch.tensor(0)).add_(1))
            squares = state.setdefault("squares", table.new_zeros(len(table))).mul_(self._MEMORY)
            squares.index_add_(0, rows, values.square().mean(1), alpha=1 - self._MEMORY)
            scales = (squares[rows] / (1 - self._MEMORY**steps)).sqrt() + 1e-8
            table.index_add_(0, rows, values * (-group["lr"] / scales)[:, None])
            if steps % self._DECAY_EVERY == 0:
                table.mul_((1 - group["lr"] * group["weight_decay"]) ** self._DECAY_EVERY)


class Optimizers:
    """Adam, and the two above where the recipe asks for them, stepped as one."""

    def __init__(self, model: Method, recipe: Recipe, dtype: torch.dtype) -> None:
        self.decay = recipe.decay
        tables = {id(m.weight): m.sparse for m in model.modules() if isinstance(m, nn.Embedding)}
        groups = defaultdict(list)
        matrices, sparse = [], []
        for name, parameter in model.named_parameters():
            if name.startswith("encoder.bert."):
                groups[recipe.pretrained_rate, 0.0].append(parameter)
            elif name.startswith("decoder.classes."):
                groups[recipe.class_rate, recipe.weight_decay].append(parameter)
            elif tables.get(id(parameter)):
                sparse.append(parameter)
            elif id(parameter) in tables:
                groups[recipe.embedding_rate, recipe.embedding_decay].append(parameter)
            elif recipe.muon_rate and parameter.ndim == 2 and min(parameter.shape) > 16:
                matrices.append(parameter)
            else:
                groups[recipe.adam_rate, 0.0].append(parameter)
        adam = [
            {"params": parameters, "lr": rate, "weight_decay": decay}
            for (rate, decay), parameters in groups.items()
        ]
        self.parts: list[torch.optim.Optimizer] = [torch.optim.AdamW(adam, fused=True)]
        if matrices:
            self.parts.append(Muon(matrices, recipe.muon_rate, recipe.weight_decay, dtype))
        if sparse:
            self.parts.append(SparseRows(sparse, recipe.embedding_rate, recipe.embedding_decay))
        self.peaks = [(group, group["lr"]) for part in self.parts for group in part.param_groups]

    def step(self, progress: float) -> None:
        """Apply and clear the gradients, with the share `progress` of the training behind us."""
        share = (
            _FINAL_SHARE**progress if self.decay == "exponential" else min(1, (1 - progress) / 0.7)
        )
        for group, peak in self.peaks:
            group["lr"] = peak * min(share, 0.01 + progress / _WARM_UP)
        for part in self.parts:
            part.step()
            part.zero_grad()

    def tensors(self) -> dict[str, Tensor]:
        """The state to save in a checkpoint."""
        return {
            f"{index}.{parameter}.{name}": tensor
            for index, part in enumerate(self.parts)
            for parameter, state in part.state_dict()["state"].items()
            for name, tensor in state.items()
        }

    def restore(self, tensors: dict[str, Tensor]) -> None:
        """Take up what `tensors` returned."""
        for key, tensor in tensors.items():
            index, position, name = key.split(".")
            part = self.parts[int(index)]
            parameter = [p for group in part.param_groups for p in group["params"]][int(position)]
            part.state[parameter][name] = tensor.to(parameter.device)
