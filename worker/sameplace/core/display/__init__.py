"""A place as people read it. Nothing here changes a key or a decision."""
