"""Fetching a BERT-like encoder and its tokenizer, by hub name or from a folder."""

from typing import Any

from tokenizers import Tokenizer
from transformers import AutoModel, AutoTokenizer

from hagm_sdk.errors import ConfigError

WINDOW = 128


def load_pretrained(name: str) -> tuple[Any, Tokenizer, int]:
    """The model, its tokenizer and its padding id."""
    try:
        tokenizer = AutoTokenizer.from_pretrained(name)
        bert = AutoModel.from_pretrained(name).float()
    except (OSError, ValueError) as error:
        raise ConfigError(
            f"cannot load the encoder {name}: {str(error).splitlines()[0]} "
            "Name another hub model or a folder with --encoder"
        ) from error
    if tokenizer.cls_token_id is None or tokenizer.pad_token_id is None:
        raise ConfigError(
            f"{name} is not BERT-like: its tokenizer lacks a [CLS] or a padding token"
        )
    return bert, tokenizer.backend_tokenizer, tokenizer.pad_token_id
