"""Training text, the training loop and evaluation. Needs the `train` extra."""
