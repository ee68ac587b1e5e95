"""The command line of the benchmark of every way in."""

import json
import tempfile
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from hagm_bench import command, machine
from hagm_bench.interfaces.groups import GROUPS, measure
from hagm_bench.interfaces.task import Figures, Task
from hagm_bench.interfaces.variants import write_variants
from hagm_bench.speed.report import aligned
from hagm_bench.speed.workload import Workload
from hagm_sdk.book.store import has_book
from hagm_sdk.errors import ConfigError
from hagm_sdk.folder.manifest import ModelFolder
from hagm_sdk.network.backends.cores import usable_cores
from hagm_sdk.tables import read_texts

_OWN_ROWS = 4096
_GROUP_HELP = f"One of {', '.join(GROUPS)}. May be repeated. Default: all but the last two."

app = command.new_app()


def _chosen(only: list[str] | None, run: Path | None) -> list[str]:
    for name in only or ():
        if name not in GROUPS:
            raise ConfigError(f"--only takes one of {', '.join(GROUPS)}, not {name!r}")
        if GROUPS[name].needs_run and not run:
            raise ConfigError(f"{name} needs --run")
    usual = (name for name, g in GROUPS.items() if not g.slow and (run or not g.needs_run))
    return list(dict.fromkeys(only or usual))


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return format(value, ",.0f" if value >= 100 else "#.3g")
    return "-" if value is None else format(value, "," if isinstance(value, int) else "")


def _text(name: str, lines: list[Figures]) -> str:
    cells = [list(map(_cell, figures.values())) for figures in lines]
    return f"\n{name}\n{aligned([list(lines[0]), *cells])}"


@app.command()
def main(
    table: Annotated[Path, Argument(help="The addresses to measure on, or to train on.")],
    model: command.Model,
    run: Annotated[Path | None, Option(help="The model's run folder, for peak and export.")] = None,
    only: Annotated[list[str] | None, Option(help=_GROUP_HELP)] = None,
    rows: Annotated[int, Option(min=10, help="The largest job or batch.")] = 500_000,
    seconds: Annotated[float, Option(min=0, help="Repeat each timing for this long.")] = 2,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Time every way of using a model, with its address book and without."""
    names, with_book = _chosen(only, run), has_book(ModelFolder.open(model))
    texts = Workload.of(table.name, read_texts(table), None, min(rows, _OWN_ROWS)).texts
    setting = {"table": str(table), "model": model, "texts": len(texts), "threads": usable_cores()}
    setting |= {"processor": machine.processor(), **machine.versions()}
    if not as_json:
        typer.echo("; ".join(f"{name}: {value}" for name, value in setting.items()))
    report = {}
    with tempfile.TemporaryDirectory() as scratch:
        task = Task(model, run, table, texts, rows, seconds, Path(scratch))
        if any(GROUPS[name].needs_variants for name in names):
            write_variants(task)
        for name in names:
            report[name] = measure(GROUPS[name], task, with_book)
            if report[name] and not as_json:
                typer.echo(_text(name, report[name]))
    if as_json:
        typer.echo(json.dumps({**setting, "groups": report}, indent=1, ensure_ascii=False))


if __name__ == "__main__":
    command.run(app)
