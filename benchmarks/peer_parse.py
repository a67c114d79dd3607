"""The peers' first step: usaddress and light normalising. `python -m benchmarks.peer_parse EVENTS.jsonl FIELDS.csv`"""

import csv
import json
import re
import sys
from collections import defaultdict
from pathlib import Path

import usaddress
from anyascii import anyascii

FIELDS = ("number", "street", "city", "postcode")
SHORT_FORMS = {
    "street": "st", "avenue": "ave", "road": "rd", "drive": "dr", "boulevard": "blvd", "lane": "ln",
    "north": "n", "south": "s", "east": "e", "west": "w",
    "avenida": "av", "calle": "c", "corso": "cso", "namesti": "nam", "piazza": "pzza", "prospekt": "prt",
    "rua": "r", "ulitsa": "ul",
}  # fmt: skip
LABELS = {"AddressNumber": "number", "PlaceName": "city", "ZipCode": "postcode"} | {
    label: "street" for label in usaddress.LABELS if label.startswith("StreetName")
}
NOTE = re.compile(r"\(.*\)")
STREET_FIRST = re.compile(r"(?P<street>.+?),? (?P<number>\d+[a-z]?)(?:,? (?P<area>.*))?")
POSTCODE = re.compile(r"\b(\d{4} ?[a-z]{2}|[a-z]{1,2}\d[a-z\d]? \d[a-z][a-z\d]|\d[\d -]{2,}\d)\b")
PUNCTUATION = re.compile(r"[^\w ]")


def split(line: str) -> dict[str, str]:
    """usaddress knows only lines that begin with their number, and only US postcodes; two patterns do the rest."""
    words, found = usaddress.parse(line) if line[:1].isdigit() else [], defaultdict(str)
    if words and words[0][1] == "AddressNumber":
        for word, label in words:
            found[LABELS.get(label, "")] += f" {word}"
        area = line.partition(" ")[2]
    elif match := STREET_FIRST.fullmatch(line):
        area = match["area"] or ""
        found.update(match.groupdict(), city=POSTCODE.sub("", area).strip(", ").partition(",")[0])
    else:
        return {"street": line}
    return found | {"postcode": "".join(POSTCODE.findall(area)[-1:])}


def normalised(text: str) -> str:
    words = PUNCTUATION.sub("", text).replace("strasse", "str").split()
    return " ".join(SHORT_FORMS.get(word, word) for word in words)


def fields_of(address: str, country: str) -> list[str]:
    found = split(NOTE.sub("", anyascii(address)).lower().strip())
    number, street, city, postcode = (normalised(found.get(field, "")) for field in FIELDS)
    return [number, street, city, postcode[:5] if country == "US" else postcode.replace(" ", "")]


def main(events: Path, output: Path) -> None:
    with events.open("rb") as lines, output.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(("id", "country", *FIELDS))
        for event in map(json.loads, lines):
            table.writerow((event["id"], event["country"], *fields_of(event["address"], event["country"])))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
