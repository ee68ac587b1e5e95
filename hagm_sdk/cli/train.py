"""`train`, and `town`, which makes something to train on."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from hagm_sdk.cli import options
from hagm_sdk.errors import require

if TYPE_CHECKING:
    from hagm_sdk.tables import Columns


@options.with_columns
def train(
    table: options.Table,
    out: Annotated[Path, Option(help="The run folder to write.")],
    *,
    columns: "Columns",
    crs: options.Crs = None,
    keep: options.Keep = None,
    names: options.Names = "auto",
    preset: Annotated[
        Literal["compact", "paper"],
        Option(help="compact trains on a CPU. paper is the HAGM paper's large model, for a GPU."),
    ] = "compact",
    encoder: Annotated[str | None, Option(help="A BERT-like model's hub name or folder.")] = None,
    method: Annotated[
        Literal["hagm", "slg", "mlg", "mlsg"],
        Option(help="hagm, or one of the paper's baselines, which cannot be exported."),
    ] = "hagm",
    ablation: Annotated[
        Literal["no-cross-attention", "no-layer-norm", "self-attention"] | None,
        Option(help="Train HAGM with one module removed or replaced."),
    ] = None,
    level: Annotated[int, Option(help="The S2 cell level to predict; 20 is about 9 m.")] = 20,
    epochs: Annotated[int | None, Option(help="Default: chosen by preset and table size.")] = None,
    seed: Annotated[int, Option(help="The random seed.")] = 0,
    resume: Annotated[bool, Option("--resume", help="Continue an interrupted training.")] = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Train a model on a table of addresses and coordinates."""
    require("hagm_train", "train")
    import hagm_train

    hagm_train.train(
        table,
        out,
        hagm_train.Settings(preset, encoder, level, epochs, seed, method, ablation, names),
        columns=replace(columns, keep=keep or ()),
        crs=crs,
        resume=resume,
        overwrite=overwrite,
        progress=True,
    )
    step = f"export {out} --out model" if method == "hagm" else f"evaluate TABLE --model {out}"
    typer.echo(f"Wrote {out}. Next: hagm-sdk {step}")


def town(
    out: Annotated[Path, Argument(help="The CSV file to write.")],
    streets: Annotated[int, Option(help="The number of streets.")] = 12,
    language: Annotated[Literal["zh", "en"], Option(help="Chinese or English addresses.")] = "zh",
    seed: Annotated[int, Option(help="The random seed.")] = 0,
) -> None:
    """Write the addresses of a synthetic town, to try training on."""
    from hagm_sdk.synthetic import synthetic_town, write_rows

    rows = synthetic_town(streets, language, seed=seed)
    write_rows(rows, out)
    typer.echo(f"Wrote {len(rows):,} synthetic addresses to {out}, such as {rows[0].address}")
