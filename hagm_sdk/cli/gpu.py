"""`build` and `doctor`: getting a machine ready."""

import json
import logging
from dataclasses import asdict
from typing import TYPE_CHECKING

import typer

from hagm_sdk.cli import options
from hagm_sdk.folder.manifest import ModelFolder

if TYPE_CHECKING:
    from hagm_sdk.doctor import Diagnosis


def build(
    model: options.Model, precision: options.Precision = None, device: options.Device = 0
) -> None:
    """Build a model's TensorRT engines for this machine's GPU, ahead of time."""
    from hagm_sdk.network.backends.tensorrt.ahead import build_engines

    _show_builds()
    for path in build_engines(ModelFolder.open(model), precision, device):
        typer.echo(path)


def doctor(
    model: options.Model = "taipei", device: options.Device = 0, as_json: options.Json = False
) -> None:
    """Say what is installed, which back ends work, and how to fix the rest."""
    from hagm_sdk.doctor import diagnose

    _show_builds()
    diagnosis = diagnose(ModelFolder.open(model), device)
    typer.echo(json.dumps(asdict(diagnosis), indent=1) if as_json else _report(diagnosis))
    if not any(verdict.works for verdict in diagnosis.backends.values()):
        raise typer.Exit(1)


def _show_builds() -> None:
    """A build takes minutes, which would look like a hang."""
    logging.getLogger("hagm_sdk.backends.tensorrt").setLevel(logging.INFO)


def _report(diagnosis: "Diagnosis") -> str:
    packages = ", ".join(f"{name} {version}" for name, version in diagnosis.packages.items())
    lines = [diagnosis.system, f"Installed: {packages}"]
    lines += [f"GPU: {gpu.name}, driver {gpu.driver}" for gpu in diagnosis.gpus]
    lines.append("")
    for name, verdict in diagnosis.backends.items():
        state = "works, in" if verdict.works else "does not work:"
        lines.append(f"{name:<9}{state} {verdict.detail}")
    return "\n".join(lines + [f"\n{advice}" for advice in diagnosis.advice])
