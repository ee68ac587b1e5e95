"""The public entry point."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from itertools import chain, islice, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from hagm_sdk.answering.answers import Outcome, answer_at
from hagm_sdk.answering.calibration import Calibration
from hagm_sdk.answering.candidates import distinct_places, weigh
from hagm_sdk.answering.presenter import Presenter
from hagm_sdk.answering.resolver import Resolver
from hagm_sdk.answering.spellings import resolve_spelt
from hagm_sdk.book.address_book import AddressBook
from hagm_sdk.book.reader import Reader
from hagm_sdk.book.store import open_book
from hagm_sdk.book.ways import Spot
from hagm_sdk.crs import NAMED, parse_crs, stated
from hagm_sdk.errors import ClosedError, ConfigError
from hagm_sdk.folder.files import TOKENIZER
from hagm_sdk.folder.manifest import BUILT_IN, ModelFolder
from hagm_sdk.geometry.sphere import Point
from hagm_sdk.network.backends import open_backend
from hagm_sdk.network.search import Network
from hagm_sdk.network.tokenizer import Tokenizer
from hagm_sdk.results import Candidate, Reason, Result, Results, Source, Status
from hagm_sdk.text.characters import is_han
from hagm_sdk.text.normalize import MAX_CHARACTERS, normalize, normalize_batch

if TYPE_CHECKING:
    from hagm_sdk.answering.batching import Batcher

_CHUNK_ROWS = 2048
"""Rows are taken this many at a time, which bounds the memory and the garbage collector's work."""
_NORMALIZED_ROWS = 512


def _as_text(value: object) -> str:
    """None, NaN and their kin come out as words that the normalizer knows for placeholders."""
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _own_crs(recorded: str | None, given: str | None) -> str | None:
    if given is None:
        return recorded
    if (given := parse_crs(given)) not in NAMED or recorded not in (None, given):
        raise ConfigError(
            f"crs={given!r} cannot be this model's system, which is {recorded or 'in degrees'}. "
            "To convert the answers, use to_crs (--to-crs)"
        )
    return given


def _check_count(k: int) -> None:
    if k < 1:
        raise ConfigError(f"k must be 1 or more, not {k}")


class Geocoder:
    """Turns addresses into coordinates, offline. One instance is safe to share between threads.

    A pickle holds the model's path and the options, and unpickling loads the model again.

    Args:
        model: A model folder, or the name of a built-in model.
        backend: "auto" takes the fastest that works. A named one that cannot run raises.
        precision: "fp32", "fp16" or "int8". By default, the fastest that export found no loss in.
        device: The index of the GPU.
        threads: CPU threads. By default, as many as the process may use.
        address_book: Whether to use the model's address book, if it has one.
        crs: The coordinate system of a model whose table's was never stated.
        to_crs: The system to answer in. By default, the model's own.
    """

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
        self.folder = folder = ModelFolder.open(model)
        manifest = folder.manifest
        self._closed = False
        self._reload = partial(
            type(self),
            # A worker on another machine has the built-in models in another place.
            folder.path.name if folder.path.parent == BUILT_IN.resolve() else folder.path,
            backend=backend,
            precision=precision,
            device=device,
            threads=threads,
            address_book=address_book,
            crs=crs,
            to_crs=to_crs,
        )
        self._own_crs = _own_crs(manifest.crs, crs)
        self.crs = self._own_crs
        """The system of the answers; None for a mainland China model that was never told."""
        if to_crs is not None:
            stated(self._own_crs)
            self.crs = parse_crs(to_crs)

        calibration, self._fold = Calibration.of(folder), folder.folding
        # The back end holds its weights thrice while it loads, so it loads before the rest.
        runner = open_backend(folder, backend, precision, device, threads)
        try:
            self._book = book = open_book(folder) if address_book else None
            tokenizer = Tokenizer(
                folder.file(TOKENIZER), manifest.window, manifest.pad_id, pooled=threads is None
            )
        except BaseException:
            runner.close()
            raise
        self.backend, self.precision = runner.name, runner.precision
        self._network = Network(tokenizer, runner, manifest.grid, manifest.beam_width)
        reader = Reader(book) if book else None
        self._resolver = Resolver(
            self._network, reader, calibration, self._fold, manifest.address_book
        )
        self._presenter = Presenter(book, manifest.grid.level, self._own_crs, self.crs)

    def geocode(self, text: object, *, near: Sequence[float] | None = None) -> Result:
        """Geocode one address. Bad text gets a status, and raises nothing.

        Where the text fits several places, one `near` a (lat, lon) is preferred.
        """
        return self._presenter.result(self._resolve([text], [self._near(near)])[0])

    async def geocode_async(self, text: object, *, near: Sequence[float] | None = None) -> Result:
        """`geocode`, off the event loop. Concurrent calls are merged into batches."""
        return await self._batcher.submit((_as_text(text), self._near(near)))

    def geocode_batch(
        self, texts: Iterable[object], *, near: Sequence[float] | None = None
    ) -> Results:
        """Geocode any number of addresses: as many answers, in the same order."""
        if isinstance(texts, str | bytes) or hasattr(texts, "columns"):
            raise ConfigError(
                f"geocode_batch takes a list or a column of addresses, not a {type(texts).__name__}"
            )
        rows, points = iter(texts), repeat(self._near(near))
        chunks = iter(lambda: list(islice(rows, _CHUNK_ROWS)), [])
        parts = [self._geocode(chunk, points) for chunk in chunks]
        return Results.concatenate(parts or [self._geocode([], points)])

    def candidates(
        self,
        text: object,
        k: int = 5,
        *,
        near: Sequence[float] | None = None,
        bbox: Sequence[float] | None = None,
    ) -> list[Candidate]:
        """Up to `k` distinct places that a text may name. The first is `geocode`'s answer.

        `bbox`, as (south, west, north, east), confines the search to a box.
        """
        self._check_open()
        _check_count(k)
        point, inside = self._near(near), None if bbox is None else self._presenter.box(bbox)
        if not (normal := normalize(_as_text(text), self._fold)):
            return []
        places = distinct_places(*weigh(self._resolver, normal, point, inside), inside)
        return [self._presenter.candidate(*place) for place in places[:k]]

    def complete(
        self, prefix: object, k: int = 5, *, near: Sequence[float] | None = None
    ) -> list[Candidate]:
        """Up to `k` of the book's doors, streets and named places that finish half-typed text."""
        book, point, resolver = self._book_for("complete"), self._near(near), self._resolver
        _check_count(k)
        found = []
        for spot, label, share in book.completions.of(_as_text(prefix), self._fold, k, point):
            radius_m = spot.slack_m or resolver.calibration.spot_radius_m(spot)
            found.append(self._presenter.candidate(answer_at(book, spot, radius_m, label), share))
        return found

    def readings(self, text: object) -> list[tuple[Candidate, list[str]]]:
        """The readings that the ranker weighs, likeliest first, each with its left-over words.

        Unlike `candidates` they are not merged by place, and a refused text has them too.
        """
        self._check_open()
        normal = normalize(_as_text(text), self._fold)
        weighed = weigh(self._resolver, normal)[1] if normal else []
        return [(self._presenter.candidate(answer, p), left) for answer, p, left in weighed]

    def reverse(self, lat: float, lon: float, *, within_m: float = 1000) -> Result:
        """The book's address nearest to a point, as `matched`. `radius_m` is its distance."""
        book = self._book_for("reverse")
        try:
            lat, lon = (math.nan if value is None else float(value) for value in (lat, lon))
        except (TypeError, ValueError):
            raise ConfigError(f"reverse takes two numbers, not {lat!r} and {lon!r}") from None
        if not (point := self._presenter.point(lat, lon)):
            return Result(Status.EMPTY)
        if not (found := book.nearest.find(point, within_m)):
            return Result(Status.NOT_FOUND, reason=Reason.OTHER_PLACE)
        row, metres = found
        spot = Spot(book.points[row], Source.EXACT, 0.0, row)
        return self._presenter.result(answer_at(book, spot, max(metres, 1.0)))

    @property
    def book(self) -> AddressBook | None:
        """The address book in use."""
        return self._book

    @property
    def options(self) -> dict[str, Any]:
        """The keywords that it was loaded with."""
        return dict(self._reload.keywords)

    def close(self) -> None:
        """Free the model's memory, on the GPU too. Any later call raises `ClosedError`."""
        self._closed = True
        self._network.backend.close()

    async def aclose(self) -> None:
        """Answer the `geocode_async` calls already made on this event loop, and `close`."""
        try:
            await self._batcher.close()
        finally:
            self.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    def __reduce__(self) -> tuple[Callable[[], "Geocoder"], tuple[()]]:
        return self._reload, ()

    @cached_property
    def _batcher(self) -> "Batcher[tuple[str, Point | None], Result]":
        from hagm_sdk.answering.batching import (
            Batcher,  # Importing asyncio would slow every cold start.
        )

        return Batcher(
            lambda calls: self._geocode([text for text, _ in calls], (p for _, p in calls))
        )

    def _check_open(self) -> None:
        if self._closed:
            raise ClosedError

    def _book_for(self, method: str) -> AddressBook:
        self._check_open()
        if self._book is None:
            raise ConfigError(f"{method} needs an address book, and this geocoder has none")
        return self._book

    def _near(self, near: Sequence[float] | None) -> Point | None:
        if near is None:
            return None
        try:
            lat, lon = map(float, () if isinstance(near, str) else near)
        except (TypeError, ValueError):
            raise ConfigError(f"near must be (lat, lon), not {near!r}") from None
        return self._presenter.point(lat, lon)

    def _resolve(
        self, values: Sequence[object], near: Iterable[Point | None]
    ) -> Sequence[Outcome | Status]:
        self._check_open()
        texts = [value if type(value) is str else _as_text(value) for value in values]
        parts = (texts[at : at + _NORMALIZED_ROWS] for at in range(0, len(texts), _NORMALIZED_ROWS))
        normal = chain.from_iterable(normalize_batch(part, self._fold) for part in parts)
        if self._book and self._book.romanized and not all(map(is_han, texts)):
            outcomes = resolve_spelt(self._resolver, list(normal), list(islice(near, len(texts))))
        else:
            outcomes = self._resolver.resolve(normal, near)
        return [
            outcome or (Status.TOO_LONG if len(text) >= MAX_CHARACTERS else None)
            for outcome, text in zip(outcomes, texts, strict=True)
        ]

    def _geocode(self, values: Sequence[object], near: Iterable[Point | None]) -> Results:
        return self._presenter.results(self._resolve(values, near))
