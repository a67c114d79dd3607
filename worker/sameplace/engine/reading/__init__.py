"""From a record's text to a place: parsing, normalising and redaction. None of it needs a store."""
