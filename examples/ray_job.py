"""Geocode Parquet files on a running Ray cluster: python examples/ray_job.py MODEL INPUT OUTPUT

Every node needs hagm-sdk, and must see the model and both folders under the same paths.
"""

import argparse

from hagm_sdk import HagmError
from hagm_sdk.ray import geocode_parquet


def main() -> None:
    parser = argparse.ArgumentParser(description="Geocode Parquet files on a Ray cluster.")
    parser.add_argument("model", help="a model folder, or a built-in model's name")
    parser.add_argument("source", help="a Parquet file, or a folder of them")
    parser.add_argument("target", help="the output folder, which must not exist")
    parser.add_argument("--text", default="address", help="the column of addresses")
    parser.add_argument("--actors", type=int, default=1, help="worker processes, one core each")
    parser.add_argument("--backend", default="cpu", help="any but cpu reserves a GPU per actor")
    parser.add_argument("--address", default="auto", help="the cluster's HOST:PORT")
    try:
        geocode_parquet(**vars(parser.parse_args()))
    except HagmError as error:
        raise SystemExit(f"Error: {error}") from None


if __name__ == "__main__":
    main()
