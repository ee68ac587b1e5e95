"""The study's command line."""

import os
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from hagm_bench.command import new_app, run
from hagm_sdk.errors import require
from hagm_sdk.tables import Columns

app = new_app()


@app.command()
def main(
    table: Annotated[Path, Argument(help="The table to learn from.")],
    test: Annotated[Path, Argument(help="The table to score on, with the same columns.")],
    out: Annotated[Path, Option(help="The study's folder. The same command goes on with it.")],
    epochs: Annotated[int | None, Option(help="For every run. Default: the recipe's.")] = None,
    level: Annotated[list[int] | None, Option(help="May be repeated. Default: 15 to 20.")] = None,
    seeds: Annotated[int, Option(help="How many to run at the finest level.")] = 3,
    ablations: Annotated[bool, Option(help="Run them, at the finest level.")] = True,
    workers: Annotated[int, Option(help="Trainings at a time, on one thread each.")] = 1,
    text: Annotated[list[str] | None, Option(help="The address column. May be repeated.")] = None,
    lat: Annotated[str | None, Option(help="The latitude column.")] = None,
    lon: Annotated[str | None, Option(help="The longitude column.")] = None,
    point: Annotated[str | None, Option(help="One column with both coordinates.")] = None,
    encoding: Annotated[str | None, Option(help="The tables' text encoding.")] = None,
    crs: Annotated[str | None, Option(help="The tables' coordinate system.")] = None,
) -> None:
    """Train HAGM, its ablations and the baselines; write figures.json, tables.md and levels.png."""
    require("hagm_train", "train")
    require("hagm_bench.study.report", "study")
    from hagm_bench.study.plan import PAPER_LEVELS, plan
    from hagm_bench.study.report import write_report
    from hagm_bench.study.running import Study

    study = Study(out, table, test, epochs, Columns(text or (), lat, lon, point, encoding), crs)
    trials = plan(level or PAPER_LEVELS, seeds, ablations)
    for trial in study.run(trials, workers):
        typer.echo(f"Finished {trial}, number {trials.index(trial) + 1} of {len(trials)}")
    typer.echo(f"Wrote {', '.join(map(str, write_report(study, trials)))}")


if __name__ == "__main__":
    os.environ["TOKENIZERS_PARALLELISM"] = "false"  # A worker has one thread.
    run(app)
