"""Costly rules that few addresses need."""

import re


class RareRule:
    """A pattern that is tried only on the lines that hold a `hint`.

    The engine skips through text quickly only in search of plain characters, so a hint is plain
    words. Every match of the pattern must lie within one line, and that line must hold a hint.
    """

    def __init__(self, pattern: str, hint: str, flags: int = 0) -> None:
        self._pattern = re.compile(pattern, flags)
        self._from_hint = re.compile(f"(?:{hint}).*")

    def sub(self, replacement: str, text: str) -> str:
        """As `re.sub`."""
        parts: list[str] = []
        done = 0
        while found := self._from_hint.search(text, done):
            start = text.rfind("\n", 0, found.start()) + 1
            parts += text[done:start], self._pattern.sub(replacement, text[start : found.end()])
            done = found.end()
        return "".join(parts) + text[done:] if parts else text
