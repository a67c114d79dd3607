"""Matching addresses to a register: a closed list of entries that traffic never changes."""
