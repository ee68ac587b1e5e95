"""What a figure was measured on, and how much of the machine a process took."""

import contextlib
import platform
import sys
from pathlib import Path

_LIBRARIES = ("hagm-sdk", "onnxruntime", "onnxruntime-gpu", "tensorrt", "torch")


def processor() -> str:
    """The name of the CPU."""
    with contextlib.suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text(encoding="utf-8").splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def versions() -> dict[str, str]:
    """Those of the libraries that run the model, where installed."""
    from importlib import metadata  # It would add to the load time that a worker measures.

    found = {}
    for library in _LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            found[library] = metadata.version(library)
    return found


def peak_mb() -> float | None:
    """The most memory that this process has held, where the system tells."""
    if sys.platform == "win32":
        return None
    if sys.platform == "linux":  # Here `getrusage` would count the parent's memory too.
        status = Path("/proc/self/status").read_text(encoding="utf-8")
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
