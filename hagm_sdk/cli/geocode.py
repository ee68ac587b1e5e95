"""`geocode`."""

import json

import typer

from hagm_sdk.cli import options
from hagm_sdk.geocoder import Geocoder


def geocode(texts: list[str], model: options.Model, as_json: options.Json = False) -> None:
    """Geocode addresses."""
    for result in Geocoder(model).geocode_batch(texts):
        typer.echo(json.dumps(result.to_dict()) if as_json else f"{result.lat} {result.lon}")
