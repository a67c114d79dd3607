import gzip
import json

import pytest

from sameplace_parser import Parser

TEMPLATES = """
NO:
    address_template: |
        {{{house}}}
        {{{road}}} {{{house_number}}}
        {{{postcode}}} {{#first}} {{{town}}} || {{{village}}} {{/first}}
        {{{country}}}
SJ:
    use_country: NO
"""


@pytest.fixture(scope="session")
def parser():
    return Parser()


@pytest.fixture(scope="session")
def data_folder(tmp_path_factory):
    """A tiny folder of training data for Norway, with test data that must stay unread."""
    folder = tmp_path_factory.mktemp("data")

    def write(name, text):
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())

    def rows(stem):
        streets = [f"{stem}{a}{b}veien" for a in "abdefghikl" for b in "aeiouy"]
        fields = {"country": "no", "city": "Oslo", "postcode": "0153"}
        return "\n".join(json.dumps({**fields, "street": s, "number": str(n)}) for s in streets for n in range(1, 9))

    def line(street):
        return json.dumps({"text": f"{street} 1", "country": "no", "components": {"street": street, "number": "1"}})

    write("addresses/train/no.jsonl.gz", rows("Lær"))
    write("addresses/test/no.jsonl.gz", rows("Hemmelig"))
    write("labelled/mine_train.jsonl", line("Merketgata"))
    write("labelled/mine_test.jsonl", line("Hemmeliggata"))
    write("gazetteer/no.tsv.gz", "postcode\tcity\tprovince\tprovince_code\tdistrict\n5003\tBergen 2\tVestland\t46\t\n")
    write("dictionaries/nb/street_types.txt", "gate|gt\n")
    write("templates/opencage/conf/countries/worldwide.yaml", TEMPLATES)
    return folder
