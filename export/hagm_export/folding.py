"""The decoder's step, rearranged for a runtime that folds constants when it loads a graph."""

import torch
from torch import Tensor
from torch.nn.functional import embedding, linear

from hagm_sdk.cells import START
from hagm_train.model import Decoder


class FoldedStep:
    """`Decoder.forward`, with the GRU's input product looked up and each gate one fused product.

    Make it inside the traced function. Its tables are then operators on the decoder's own weights,
    and the model folder need not store them.
    """

    def __init__(self, decoder: Decoder) -> None:
        self.decoder = decoder
        gru, width = decoder.gru, decoder.shape.width
        self.recurrent = [weight.t() for weight in gru.weight_hh.split(width)]
        reset_bias, update_bias, self.new_bias = gru.bias_hh.split(width)
        reset, update, new = linear(decoder.digits.weight, gru.weight_ih, gru.bias_ih).split(
            width, 1
        )
        self.by_digit = (reset + reset_bias, update + update_bias, new)
        if decoder.shape.prefix_slots:
            self.by_prefix = linear(decoder.prefixes.weight, gru.weight_ih).split(width, 1)

    def _gate_inputs(self, codes: Tensor) -> list[Tensor]:
        """What the codes add to the reset gate, the update gate and the new state."""
        digits = torch.where(codes == START, 16, codes % 16)
        inputs = [embedding(digits, table) for table in self.by_digit]
        if not self.decoder.shape.prefix_slots:
            return inputs
        slots = codes % self.decoder.shape.prefix_slots
        return [x + embedding(slots, t) for x, t in zip(inputs, self.by_prefix, strict=True)]

    def __call__(
        self, codes: Tensor, hidden: Tensor, memory: Tensor, mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        state = hidden.flatten(0, 1)
        reset, update, new = self._gate_inputs(codes.reshape(-1))
        reset = torch.addmm(reset, state, self.recurrent[0]).sigmoid()
        update = torch.addmm(update, state, self.recurrent[1]).sigmoid()
        new = (new + reset * torch.addmm(self.new_bias, state, self.recurrent[2])).tanh()
        hidden = (new + update * (state - new)).view_as(hidden)
        return self.decoder.read(hidden, memory, mask), hidden
