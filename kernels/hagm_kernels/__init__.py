"""CUDA sources and their compilation."""
