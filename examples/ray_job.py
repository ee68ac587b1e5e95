"""Geocode Parquet files on a running Ray cluster: python examples/ray_job.py MODEL INPUT OUTPUT

Every node needs hagm-sdk, and must see the model and both folders under the same paths.
"""

import argparse
from pathlib import Path

import pyarrow as pa
import pyarrow.dataset
import ray

from hagm_sdk import Geocoder, HagmError


class Geocode:
    """One actor: it loads the model once, and adds the answers' columns to each batch."""

    def __init__(self, model: str, column: str) -> None:
        self.geocoder = Geocoder(model, threads=1)
        self.column = column

    def __call__(self, batch: pa.Table) -> pa.Table:
        answers = self.geocoder.geocode_batch(batch[self.column].to_pylist()).to_arrow()
        for name in answers.column_names:
            batch = batch.append_column(f"geocoded_{name}", answers[name])
        return batch


def main() -> None:
    parser = argparse.ArgumentParser(description="Geocode Parquet files on a Ray cluster.")
    parser.add_argument("model", help="a model folder, or a built-in model's name")
    parser.add_argument("input", help="a Parquet file, or a folder of them")
    parser.add_argument("output", help="a new folder")
    parser.add_argument("--text", default="address", help="the column of addresses")
    parser.add_argument("--actors", type=int, default=1, help="each takes one core")
    parser.add_argument("--address", default="auto", help="the cluster's HOST:PORT")
    args = parser.parse_args()
    if Path(args.output).exists():
        raise SystemExit(f"Error: {args.output} already exists")
    model = str(Path(args.model).resolve()) if Path(args.model).exists() else args.model
    try:  # Fail here, and not in every actor.
        Geocoder(model, backend="cpu").close()
        if args.text not in pyarrow.dataset.dataset(args.input).schema.names:
            raise HagmError(f"{args.input} has no column {args.text!r}. Name one with --text")
        ray.init(address=args.address)
    except (HagmError, OSError, pa.ArrowInvalid) as error:
        raise SystemExit(f"Error: {error}") from None

    ray.data.read_parquet(args.input).map_batches(
        Geocode,
        fn_constructor_args=(model, args.text),
        compute=ray.data.ActorPoolStrategy(size=args.actors),
        num_cpus=1,
        batch_size=8192,
        batch_format="pyarrow",
    ).write_parquet(args.output, mode=ray.data.SaveMode.ERROR)


if __name__ == "__main__":
    main()
