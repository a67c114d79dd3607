"""Wording that messages share."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: int) -> str:
    size, unit = next(one for one in ((86_400, "day"), (3600, "hour"), (1, "second")) if seconds % one[0] == 0)
    return counted(seconds // size, unit)
