"""From a run folder to a model folder of checked ONNX graphs."""

from hagm_export.exporting import export

__all__ = ["export"]
