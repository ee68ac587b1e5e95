"""Build PyCUDA from its source package with no network, on Linux.

    pip download --no-deps --no-binary :all: pycuda            # where there is a network
    python scripts/build_pycuda.py pycuda-2026.1.tar.gz --target site
    export PYTHONPATH=site

It needs g++, the CUDA headers, Python's headers, NumPy and setuptools, but no driver and no cuRAND.
Only `pycuda.driver` will work, as the packages that the rest of PyCUDA needs are left out.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path


def find_toolkit(given: Path | None) -> Path:
    """The folder that holds `include/cuda.h`. PyCUDA's own guess is misled by a wrapper of nvcc."""
    nvcc = shutil.which("nvcc")
    guesses = [os.environ.get("CUDA_HOME"), nvcc and Path(nvcc).resolve().parents[1]]
    for root in [given] if given else [*filter(None, guesses), "/usr/local/cuda", "/usr"]:
        if Path(root, "include", "cuda.h").is_file():
            return Path(root).resolve()
    sys.exit("There is no include/cuda.h. Name the CUDA toolkit's folder with --cuda-root")


def build(package: Path, toolkit: Path, target: Path | None, optimize: int) -> None:
    """Compile and install."""
    with tempfile.TemporaryDirectory() as scratch:
        with tarfile.open(package) as archive:
            archive.extractall(scratch, filter="data")
        (source,) = Path(scratch).iterdir()
        # An empty library of the driver's name is enough to make the extension load the real one.
        driver = source / "libcuda.so"
        empty = ["g++", "-shared", "-Wl,-soname,libcuda.so.1", "-xc", os.devnull, "-o", str(driver)]
        subprocess.run(empty, check=True)
        settings = {
            "CUDA_ROOT": str(toolkit),
            "CUDA_ENABLE_CURAND": False,
            "CUDADRV_LIBNAME": [],
            "CXXFLAGS": [f"-O{optimize}", "-g0", "-w"],
            "LDFLAGS": ["-Wl,--no-as-needed", str(driver)],
        }
        lines = [f"{name} = {value!r}\n" for name, value in settings.items()]
        (source / "siteconf.py").write_text("".join(lines))
        install = [sys.executable, "-m", "pip", "install", "--no-index", "--no-deps"]
        where = ["--upgrade", "--target", str(target)] if target else []
        subprocess.run([*install, "--no-build-isolation", *where, str(source)], check=True)


def main() -> None:
    """Parse the command line, and build."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("package", type=Path, help="PyCUDA's source package (.tar.gz)")
    parser.add_argument("--target", type=Path, help="a folder to install into, not the environment")
    parser.add_argument("--cuda-root", type=Path, help="the CUDA toolkit's folder")
    parser.add_argument(
        "--optimize", type=int, default=1, choices=range(4), help="0 builds fastest"
    )
    arguments = parser.parse_args()
    toolkit = find_toolkit(arguments.cuda_root)
    try:
        build(arguments.package, toolkit, arguments.target, arguments.optimize)
    except (OSError, tarfile.TarError, subprocess.CalledProcessError) as error:
        sys.exit(f"PyCUDA was not built: {error}")


if __name__ == "__main__":
    main()
