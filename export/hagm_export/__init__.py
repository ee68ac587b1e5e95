"""From a run folder to a model folder of checked ONNX graphs."""
