"""`bench`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from hagm_sdk.cli import options

if TYPE_CHECKING:
    from hagm_sdk.tables import Columns


@options.with_columns
def bench(
    model: options.Model,
    table: Annotated[
        Path | None, Argument(help="Addresses to measure on. Default: made-up texts.")
    ] = None,
    run: Annotated[Path | None, Option(help="Its run folder, to compare with PyTorch.")] = None,
    baseline: Annotated[
        Path | None, Option(help="An earlier --json report. Exit with 1 on a regression.")
    ] = None,
    rows: Annotated[int, Option(help="The most texts to use, and the largest batch.")] = 4096,
    seconds: Annotated[float, Option(help="The time to spend on each figure.")] = 1.5,
    beam_width: Annotated[
        int | None, Option(help="Beam search width; 1 is greedy. Default: the model's.")
    ] = None,
    threads: options.Threads = None,
    device: options.Device = 0,
    *,
    columns: "Columns",
    crs: options.Crs = None,
    as_json: options.Json = False,
) -> None:
    """Compare the speed, memory and answers of the back ends that work here."""
    from hagm_bench.speed import measuring
    from hagm_bench.speed.regressions import regressions
    from hagm_bench.speed.report import Report

    old = Report.read(baseline) if baseline else None
    report = measuring.bench(
        model,
        table,
        run=run,
        columns=columns,
        crs=crs,
        rows=rows,
        seconds=seconds,
        threads=threads,
        device=device,
        beam_width=beam_width,
    )
    typer.echo(report.to_json() if as_json else report)
    if old and (found := regressions(old, report)):
        typer.echo("\n".join(f"Regression in {line}" for line in found), err=True)
        raise typer.Exit(1)
