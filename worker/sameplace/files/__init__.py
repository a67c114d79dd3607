"""Users' files: one reader for every format, and writers that add our columns to their tables."""
