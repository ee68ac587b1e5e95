"""Measuring, on the held-out rows and with them left out of the book, how far to trust answers."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy import optimize

from hagm_export.questions import Questions, ask
from hagm_export.ranking import fit_ranker
from hagm_sdk.answering.calibration import (
    SMALLEST_RADIUS_M,
    Calibration,
    Line,
    Opinions,
    network_signs,
)
from hagm_sdk.answering.field import gather
from hagm_sdk.answering.judge import Judge
from hagm_sdk.answering.resolver import settle
from hagm_sdk.answering.verdicts import rank, verdicts
from hagm_sdk.book.building import book_of
from hagm_sdk.book.home import Home
from hagm_sdk.book.reader import Reader, Text
from hagm_sdk.folder.manifest import ModelFolder
from hagm_sdk.geometry.sphere import Floats, length
from hagm_sdk.network.backends.cpu import CpuBackend
from hagm_sdk.network.search import Guesses
from hagm_sdk.progress import tracked
from hagm_sdk.results import Source
from hagm_sdk.text.characters import Folding
from hagm_train import Run
from hagm_train.data.sample import studied

COVERAGE = 0.9
_REFUSED_SHARE = 0.015
"""The share of held-out rows that the model may refuse, as their streets can be new to it."""
_HIGHEST_DOUBT_LIMIT = 3.0
_FEWEST_SAMPLES = 30
_FEWEST_RANKED = 300
"""Fewer texts would teach the ranker less than its priors know."""
_MISLED_SHARE = {False: 0.25, True: 0.02}
"""Of the texts, among door plates and in free text, this share gets the network's opinion of
another. It was trained on this very noise, so it would otherwise be trusted too far."""
_BLOCK = 128


def fit_radius(signs: dict[str, Floats], errors_m: Floats) -> Line:
    """Quantile regression of the log of the error, in which no sign may narrow the radius."""
    design = np.column_stack([np.ones(len(errors_m)), *signs.values()])
    target = np.log(np.maximum(errors_m, SMALLEST_RADIUS_M))
    # Each fitted number covers one sample for free, which new rows will not get.
    quantile = min(COVERAGE + design.shape[1] / 2 / len(target), 0.97)

    def pinball(weights: Floats) -> tuple[float, Floats]:
        residual = target - design @ weights
        slope = quantile - 0.5 + np.tanh(residual / 0.05) / 2
        loss = (quantile - 0.5) * residual + 0.025 * np.logaddexp(residual / 0.05, -residual / 0.05)
        return loss.mean(), -slope @ design / len(target)

    bounds = [(None, None)] + [(0, 5)] * len(signs)
    weights = optimize.minimize(pinball, np.zeros(design.shape[1]), jac=True, bounds=bounds).x
    weights[0] += np.quantile(target - design @ weights, quantile)
    constant, *slopes = weights.round(4).tolist()
    return Line(constant, dict(zip(signs, slopes, strict=True)))


def _for_the_network(guesses: Guesses, questions: Questions, start: Calibration) -> Calibration:
    """When the network refuses, and its radius."""
    signs = network_signs(guesses, questions.texts)
    doubt = signs.pop("doubt")
    limit = float(np.quantile(doubt[: questions.plain], 1 - _REFUSED_SHARE))
    limit = round(min(max(limit, 0), _HIGHEST_DOUBT_LIMIT), 3)
    rows = np.flatnonzero(doubt[: questions.held_out] <= limit)
    radii = dict(start.radii)
    if len(rows) >= _FEWEST_SAMPLES:
        errors = length(guesses.points - questions.xyz)[rows]
        radii[Source.MODEL] = fit_radius({name: sign[rows] for name, sign in signs.items()}, errors)
    return replace(start, doubt_limit=limit, radii=radii)


def _for_the_book(
    start: Calibration, reader: Reader, fold: Folding, questions: Questions, opinions: Opinions
) -> Calibration:
    """The radii of plain readings, and the ranker for the rest."""
    judge = Judge(reader.book, start, fold)
    plain, open_rows, texts = defaultdict(list), [], []
    for row, text in enumerate(tracked(questions.texts, "Calibrating")):
        if isinstance(found := settle(reader, judge, text, None), Text):
            open_rows.append(row)
            texts.append(found)
        elif isinstance(found, tuple) and row < questions.held_out:
            spot = found[0]
            plain[spot.source].append((spot.slack_m, math.dist(spot.point, questions.xyz[row])))
    radii = dict(start.radii)
    for source, samples in plain.items():
        if len(samples) >= _FEWEST_SAMPLES and source is not Source.EXACT:
            slacks, errors = np.transpose(samples)
            radii[source] = fit_radius({"log_slack": np.log1p(slacks)}, errors)
    calibration = replace(start, radii=radii)
    if len(texts) < _FEWEST_RANKED:
        return calibration

    blocks = [
        (texts[at : at + _BLOCK], rows, opinions.take(rows))
        for at in range(0, len(texts), _BLOCK)
        if (rows := open_rows[at : at + _BLOCK])
    ]
    share, random = _MISLED_SHARE[reader.book.free_text], np.random.default_rng(0)
    fields, truths = [], []
    for some, rows, _ in blocks:
        others = random.integers(len(questions.texts), size=len(rows))
        heard = np.where(random.random(len(rows)) < share, others, rows)
        fields.append(gather(reader.book, some, opinions.take(heard)).field)
        truths.append(questions.xyz[rows] - opinions.points[heard])
    calibration = replace(calibration, ranker=fit_ranker(fields, truths))

    ratios = defaultdict(list)
    for some, rows, own in blocks:
        if rows[0] >= questions.held_out:
            break
        ranking = rank(reader.book, some, own, calibration)
        for row, none, (reading, radius_m, _) in zip(
            rows, ranking.none, verdicts(ranking, reader.book.free_text), strict=True
        ):
            if none < 0.5 and row < questions.held_out:
                error = math.dist(reading.spot.point, questions.xyz[row])
                ratios[reading.spot.source].append(error / radius_m)
    widening = {
        str(source): round(float(np.clip(np.quantile(found, COVERAGE), 0.7, 3)), 3)
        for source, found in ratios.items()
        if len(found) >= _FEWEST_SAMPLES
    }
    return replace(calibration, widening=widening)


def calibrate(run: Run, model: ModelFolder, address_book: bool) -> Calibration:
    """Calibrate the graphs in `model`, with a book if it is to have one, and without."""
    places = run.places
    areas = places.addresses.area_counts()
    calibration = Calibration(home=Home.of([name for name, _ in areas.most_common()]))
    known, held_out = np.flatnonzero(~run.held_out), places.take(np.flatnonzero(run.held_out))
    reader = Reader(book_of(places.take(known), bare=True))
    questions = ask(studied(places, known, seed=0), held_out, run.folding, reader.book.free_text)
    backend = CpuBackend(model)
    try:
        network = replace(run.network(), backend=backend)
        guesses = network.guess(questions.texts)
    finally:
        backend.close()
    calibration = _for_the_network(guesses, questions, calibration)
    if not address_book:
        return calibration
    opinions = calibration.opinions(guesses, questions.texts)
    return _for_the_book(calibration, reader, run.folding, questions, opinions)
