"""The PyTorch model, the preparation of its data, and training."""
