"""Address text: one normalizer, parser and tokenizer for training and serving."""
