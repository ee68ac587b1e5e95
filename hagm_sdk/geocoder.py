"""The public entry point."""

from collections.abc import Iterable
from pathlib import Path
from typing import Self

import numpy as np

from hagm_sdk.backends import open_backend
from hagm_sdk.geo import to_latlon
from hagm_sdk.manifest import TOKENIZER, ModelFolder
from hagm_sdk.network import Network
from hagm_sdk.results import Result, Results, Source, Status
from hagm_sdk.text.normalize import MAX_CHARACTERS, normalize_batch
from hagm_sdk.text.tokenizer import Tokenizer


class Geocoder:
    """Turns addresses into coordinates."""

    def __init__(
        self,
        model: str | Path,
        *,
        backend: str = "auto",
        precision: str | None = None,
        device: int = 0,
        threads: int | None = None,
        address_book: bool = True,
        crs: str | None = None,
        to_crs: str | None = None,
    ) -> None:
        folder = ModelFolder.open(model)
        manifest = folder.manifest
        tokenizer = Tokenizer(folder.file(TOKENIZER), manifest.window, manifest.pad_id)
        runner = open_backend(folder, backend, precision, device, threads)
        self._network = Network(tokenizer, runner, manifest.grid, manifest.beam_width)
        self.backend, self.precision, self.crs = runner.name, runner.precision, manifest.crs

    def geocode(self, text: object) -> Result:
        """Geocode one address."""
        return self.geocode_batch([text])[0]

    def geocode_batch(self, texts: Iterable[object]) -> Results:
        """Geocode many addresses: as many answers, in the same order."""
        given = [text if isinstance(text, str) else "" for text in texts]
        normal = normalize_batch([text if len(text) < MAX_CHARACTERS else "" for text in given])
        status = [
            Status.OK if text else Status.TOO_LONG if len(raw) >= MAX_CHARACTERS else Status.EMPTY
            for text, raw in zip(normal, given, strict=True)
        ]
        lat, lon, radius = np.full((3, len(given)), np.nan)
        token, source, matched = np.full((3, len(given)), None)
        if rows := [row for row, text in enumerate(normal) if text]:
            guesses = self._network.guess([normal[row] for row in rows])
            lat[rows], lon[rows] = to_latlon(guesses.points)
            token[rows] = list(map(self._network.grid.token, guesses.beams.codes[:, 0].tolist()))
            source[rows] = Source.MODEL
        return Results(lat, lon, np.array(status, dtype=object), radius, token, source, matched)

    def close(self) -> None:
        """Free the model's memory."""
        self._network.backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
