"""Which characters the decoder attended to, for each digit of the cell that it spelt."""

from hagm_sdk.explain.explanation import Digit, Explanation
from hagm_sdk.explain.replay import explain

__all__ = ["Digit", "Explanation", "explain"]
