"""Building a register, keeping it in a store, and matching to it."""
