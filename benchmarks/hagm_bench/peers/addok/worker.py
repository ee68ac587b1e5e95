"""Runs in addok's environment, and so imports nothing of ours.

It reads lines of JSON: first the documents to index, then lists of queries. It answers each.
"""

import json
import os
import re
import sys
from contextlib import redirect_stdout
from multiprocessing import get_context
from typing import Any, TextIO

import rjieba
from addok import core
from addok.batch import process_documents
from addok.config import config
from unidecode import unidecode

PROCESSES = 2
RESULTS = 5
"""As its HTTP API asks for. With fewer it stops searching sooner, and errs more."""
_NUMBER = re.compile(r"\d+")
_COUNTED = re.compile(r"([\da-z]+[巷弄段]?)")


def split_words(text: str) -> str:
    """Chinese as spaced words in pinyin. Left to itself, addok would index single syllables."""
    if os.environ["PEER_LANGUAGE"] != "zh":
        return text
    words: list[str] = []
    for part in _COUNTED.split(text):
        words += [part] if _COUNTED.fullmatch(part) else rjieba.cut(part)
    return " ".join(filter(None, (unidecode(word).replace(" ", "").lower() for word in words)))


def index(documents: list[dict[str, Any]]) -> int:
    """Store the documents, as `addok batch` and `addok ngrams` would."""
    lines = [
        json.dumps(document | {field: split_words(document[field]) for field in ("name", "city")})
        for document in documents
    ]
    for start in range(0, len(lines), config.BATCH_CHUNK_SIZE):
        process_documents(*lines[start : start + config.BATCH_CHUNK_SIZE])
    return len(lines)


def nearest_door(doors: list[dict[str, Any]], asked: int) -> dict[str, Any]:
    """The door with the nearest number, on the same side of the street if it has any."""

    def gap(door: dict[str, Any]) -> tuple[int, int]:
        apart = abs(int(_NUMBER.findall(door["raw"])[0]) - asked)
        return apart % 2, apart

    return min(doors, key=gap)


def locate(query: str) -> tuple[float | None, float | None]:
    """The point of addok's best result."""
    search = core.Search(limit=RESULTS, autocomplete=False)
    if not (found := search(split_words(query))):
        return None, None
    best = found[0]
    # By `raw`, as the French synonyms turn small numbers into words.
    asked = _NUMBER.match("".join(token.raw for token in search.housenumbers))
    if os.environ["PEER_NEAREST_NUMBER"] and asked and best.housenumbers and not best.housenumber:
        door = nearest_door(list(best.housenumbers.values()), int(asked[0]))
        return door["lat"], door["lon"]
    return best.lat, best.lon


def _take_own_scratch_key() -> None:
    """Forked processes would otherwise overwrite each other's fuzzy candidates in Redis."""
    core.REDIS_UNIQUE_ID = f"scratch-{os.getpid()}"


def serve(replies: TextIO) -> None:
    """Answer until the input ends."""

    def reply(answer: object) -> None:
        replies.write(json.dumps(answer) + "\n")
        replies.flush()

    config.load()
    reply(index(json.loads(sys.stdin.readline())))
    with get_context("fork").Pool(PROCESSES, _take_own_scratch_key) as pool:
        for line in sys.stdin:
            reply(pool.map(locate, json.loads(line), chunksize=25))


if __name__ == "__main__":
    replies = sys.stdout
    with redirect_stdout(None):  # addok chatters.
        serve(replies)
