"""CUDA sources and their compilation."""

from hagm_kernels.nvrtc import CompileError, compile_cubin, source

__all__ = ["CompileError", "compile_cubin", "source"]
