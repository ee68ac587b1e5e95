"""The answers to some texts, as the columns that a job writes."""

import pyarrow as pa

from hagm_sdk.crs import convert, is_projected
from hagm_sdk.geocoder import Geocoder


def answer_columns(geocoder: Geocoder, texts: list[str], crs: str | None) -> list[pa.Array]:
    """The coordinates in `crs`, the status, radius, source, match and reason, and what is kept."""
    results = geocoder.geocode_batch(texts)
    lat, lon = results.lat, results.lon
    if crs and crs != geocoder.crs:
        lat, lon = convert(lat, lon, geocoder.crs, crs)
    decimals = 2 if is_projected(crs) else 7  # About a centimetre, either way.
    rounded = lat.round(decimals), lon.round(decimals), results.radius_m.round(1)
    lat, lon, radius = (pa.array(x, from_pandas=True) for x in rounded)
    # Not `to_arrow()`: its S2 tokens, which few tables need, cost more than reading and writing.
    labels = results.status, results.source, results.matched, results.reason, *results.kept.values()
    status, *others = (pa.array(x, pa.string()) for x in labels)
    return [lat, lon, status, radius, *others]
