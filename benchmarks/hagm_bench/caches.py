"""Making texts seem new when a benchmark comes round to them again."""

import gc

from hagm_sdk.book.columns import Memo
from hagm_sdk.geometry import cells


def forget_texts() -> None:
    """Empty what this process has cached of cells, words, streets and crossings."""
    cells.anchors.cache_clear()
    for thing in gc.get_objects():
        if issubclass(type(thing), Memo):
            thing.clear()
