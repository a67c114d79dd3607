"""Measuring and tuning on a file whose true places are known."""
