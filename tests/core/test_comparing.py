"""Properties of `compare` over odd components, with any sublabels."""

from hypothesis import given, settings
from hypothesis import strategies as st

from sameplace.core.addresses.countries import country_codes
from sameplace.core.addresses.normaliser import Normaliser
from sameplace.core.matching.blocks import all_probes_of, probes_of
from sameplace.core.matching.comparison import compare
from sameplace.core.matching.leaders import new_leader, place_of, taught
from sameplace.core.matching.scorer import is_vetoed
from sameplace.core.settings import Settings
from sameplace_parser.labels import LABELS, SUBLABELS_OF
from sameplace_parser.subparts import Subpart

NORMALISER = Normaliser(Settings())
WORDS = (
    "1 2 12 0 1/2 12-14 a B N s/n - / & , . St Mill Mil Rose Cottage House Ltd Box km Blk flat left к 丁目 二 ² ½ ~ *"
)
TEXTS = st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=3).map(" ".join)
# The countries with rules of their own come up as often as all the others.
COUNTRIES = st.sampled_from(["GB", "US", "CZ", "RU", "JP", "CN", "DE", "NL"]) | st.sampled_from(sorted(country_codes()))


@st.composite
def two_places(draw):
    country, places = draw(COUNTRIES), []
    components = {"street": "Mill St", "city": "Dover"}
    for _ in range(2):
        components = components | draw(st.dictionaries(st.sampled_from(LABELS), TEXTS, max_size=4))
        subparts = [
            Subpart(label, sublabel, word, 0, len(word))
            for label, text in components.items()
            if label in SUBLABELS_OF and (sublabel := draw(st.sampled_from(("", *SUBLABELS_OF[label]))))
            for word in [draw(st.sampled_from([text, text.split()[-1]]))]
        ]
        people = draw(st.sampled_from([(), ("name",), ("street", "district")]))
        places.append(NORMALISER.place(components, country, True, draw(st.booleans()), subparts, people))
    return places


@settings(derandomize=True, deadline=None, max_examples=400)
@given(two_places())
def test_a_place_fits_its_own_leader_and_a_veto_holds_in_both_orders(places):
    for place in filter(None, places):
        assert not is_vetoed(compare(place, new_leader(place, ""))) or place.level == "po_box"
    if all(places):
        one, other = places
        compare(place_of(new_leader(one, "")), new_leader(other, ""))
        if not (one.second_street or other.second_street):
            assert is_vetoed(compare(one, new_leader(other, ""))) == is_vetoed(compare(other, new_leader(one, "")))


@settings(derandomize=True, deadline=None, max_examples=400)
@given(two_places())
def test_erasure_finds_every_key_that_a_leader_was_filed_under(places):
    one, other = places
    if one and other and not is_vetoed(compare(other, leader := new_leader(one, "1"))):
        wiser = taught(leader, other, "2")
        filed = probes_of(one) + (probes_of(other) if wiser else [])
        assert {probe.key for probe in filed} <= {probe.key for probe in all_probes_of(wiser or leader)}
