"""Compiling with NVRTC, which comes as a wheel, so that users need no CUDA toolkit."""

import functools
from importlib import resources
from typing import Any

_FILE = "beams.cu"


class CompileError(RuntimeError):
    """NVRTC is missing, or refuses the source or the architecture."""


def source() -> str:
    """The kernels, in CUDA C."""
    return resources.files("hagm_kernels").joinpath(_FILE).read_text(encoding="utf-8")


@functools.cache
def compile_cubin(capability: tuple[int, int]) -> bytes:
    """Machine code for a compute capability. A driver older than NVRTC might refuse PTX."""
    from cuda.bindings import nvrtc

    def checked(status: Any, *values: Any) -> Any:
        if status != nvrtc.nvrtcResult.NVRTC_SUCCESS:
            raise CompileError(f"NVRTC failed with {status.name}")
        return values[0] if values else None

    def fetch(get_size: Any, get: Any) -> bytes:
        buffer = bytearray(checked(*get_size(program)))
        checked(*get(program, buffer))
        return bytes(buffer)

    try:
        created = nvrtc.nvrtcCreateProgram(source().encode(), _FILE.encode(), 0, [], [])
    except RuntimeError as error:
        raise CompileError("NVRTC cannot be loaded. Run: pip install nvidia-cuda-nvrtc") from error
    program = checked(*created)
    try:
        architecture = "sm_{}{}".format(*capability)
        options = [f"--gpu-architecture={architecture}".encode()]
        (status,) = nvrtc.nvrtcCompileProgram(program, len(options), options)
        if status != nvrtc.nvrtcResult.NVRTC_SUCCESS:
            log = fetch(nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog)
            reason = " ".join(log.rstrip(b"\0").decode(errors="replace").split())
            raise CompileError(f"NVRTC cannot compile for {architecture}: {reason}")
        return fetch(nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN)
    finally:
        nvrtc.nvrtcDestroyProgram(program)
