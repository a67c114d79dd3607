"""From users' own messages to events: keys, paths, mappings and envelopes."""
