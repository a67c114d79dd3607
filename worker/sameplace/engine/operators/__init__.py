"""Operators' changes to a store, and their log."""
