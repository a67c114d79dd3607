import re

import msgspec
import pytest

from sameplace import open_store
from tests.files.running import sameplace

# Each first line has a key that differs from its text. The second is another unit of the place.
LINES = [
    ("RU", "Санкт-Петербург, Невский проспект, 7/29", "Санкт-Петербург, Невский проспект, 7/29, кв. 12", "кв. 12"),
    ("CN", "北京市朝阳区建国路88号", "北京市朝阳区建国路88号3单元502室", "3单元502室"),
    ("AU", "12 Wattle Street, Ultimo NSW 2007", "5/12 Wattle Street, Ultimo NSW 2007", "5"),
    ("US", "9 Elm Street, Dover, DE 19901", "9 Elm Street, 2nd Floor, Dover, DE 19901", "2nd Floor"),
    ("GB", "Ash House, 4 Mill Road, Leeds LS6 2AB", "Birch House, 4 Mill Road, Leeds LS6 2AB", "Birch House"),
]
OURS = {"cluster_id", "unit_id", "id", "country", "reason", "note", "field", "level"}


def texts_in(value):
    if isinstance(value, dict):
        return [text for key, item in value.items() if key not in OURS for text in texts_in(item)]
    if isinstance(value, list | tuple):
        return [text for item in value for text in texts_in(item)]
    return [value] if isinstance(value, str) else []


@pytest.mark.parametrize(("country", "first", "second", "unit"), LINES)
def test_questions_are_answered_in_words_that_the_user_typed(country, first, second, unit):
    one, other = ({"address": line, "country": country} for line in (first, second))
    with open_store() as places:
        cluster = places.show(places.assign_many([one, other])[1].cluster_id)
        results = [cluster, places.lookup(other), places.explain(one, other)]
    assert [member.unit for member in cluster.members] == [None, unit]
    words = {word for text in texts_in(msgspec.to_builtins(results)) for word in re.findall(r"[^\s,]+", text)}
    assert words and not [word for word in words if word not in f"{first} {second} {country}"]


def test_explain_gives_each_fields_share_unless_there_is_a_veto():
    def table(second):
        lines = sameplace("explain", "9 Alder Street, Dover, DE 19901", second).out.decode().splitlines()
        return {line.split()[0]: line.split()[-1] for line in lines}

    shares = table("9 Adler Street, Dover, DE 19901")
    assert (shares["field"], shares["number"]) == ("share", "0.00") and float(shares["street"]) < 0
    assert table("8 Alder Street, Dover, DE 19901")["field"] == "evidence"
