"""Lines that the parser cuts wrongly. The pairs are model-labelled."""

import pytest

from sameplace.engine.register import questions
from tests.support.engines import event
from tests.support.registers import switch_to

HACKNEY = "Pembury Road, London, E5 8LJ"
VILLAGE = "Longhorsley, Morpeth, NE65 8SY"
TOWN = "Merthyr Tydfil"


@pytest.fixture(params=[str, lambda line: line.upper().replace(",", "")], ids=["commas", "bare"])
def found(request, memory):
    """The position of the entry that a line gets."""

    def find(typed, *entries):
        switch_to(memory, {str(at): request.param(entry) for at, entry in enumerate(entries)}, "GB")
        id = questions.match(memory, [event(request.param(typed), "GB")])[0].register_id
        return id and int(id)

    return find


@pytest.mark.parametrize(
    ("typed", "entry"),
    [
        ("12 Atkins Hse, London E5 8LJ", f"Flat 12, Atkins House, {HACKNEY}"),
        ("5 Pennygillam Ind Est, Launceston, PL15 7ED", "Unit 5, Pennygillam Industrial Estate, Launceston, PL15 7ED"),
        ("South Bridge, 28, Edinburgh", "28 South Bridge, Edinburgh EH1 1LL"),
        (f"J R Dodds & Son, Hill Farm, {VILLAGE}", f"Hill Farm, {VILLAGE}"),
        (f"Castle Cafe, Ivy Cottage, Wern Road, {TOWN}, CF48 2RE", f"Ivy Cottage, Wern Road, {TOWN}, CF48 2RE"),
        (f"The Corner Shop, 36 Bro Dawel, {TOWN}", f"36 Bro Dawel, {TOWN}, CF47 0YU"),
        ("The Five Bells, New Road, Wisbech, PE14 9AA", "Five Bells Inn, 1 New Road, Wisbech, PE14 9AA"),
        ("Asda Superstore, Coventry Road, Leeds, LS1 4AP", "Asda Stores Ltd, Coventry Road, Leeds, LS1 4AP"),
        ("Otley Methodist Church, High Street, Otley, LS21 1AA", "Methodist Church, High Street, Otley, LS21 1AA"),
        ("Old Farm, West Newton, Hull, HU11 4LP", "The Old Farm, West Newton Road, West Newton, HU11 4LP"),
    ],
)
def test_the_same_words_cut_differently_are_one_address(found, typed, entry):
    assert found(typed, entry) == 0


@pytest.mark.parametrize(
    ("typed", "entry"),
    [
        (f"3 Atkins House, {HACKNEY}", f"3 {HACKNEY}"),
        ("3 Buckland House, Pembury Estate, London E5 8LJ", f"3 {HACKNEY}"),
        (f"1 Hillcrest, {TOWN}", f"Hillcrest, 1 Horeb Cottages, Heolgerrig, {TOWN}, CF48 1TA"),
        (f"4 {HACKNEY}", f"Flat 4, Atkins House, {HACKNEY}"),
        (f"11 Sunnybank, Brecon Road, {TOWN}", f"11 Brecon Rise, Pant, {TOWN}, CF48 2BW"),
        (f"7 Tair Grwen, {TOWN}", f"7 Tydfil Terrace, Troedyrhiw, {TOWN}, CF48 4JB"),
        (f"Hill Farm Bungalow, {VILLAGE}", f"Hill Farm, {VILLAGE}"),
        (f"3 Hill Farm Cottages, {VILLAGE}", f"Hill Farm, {VILLAGE}"),
        (f"Windy Hill Farm, {VILLAGE}", f"Hill Farm, {VILLAGE}"),
        (f"The Old Dairy, Hill Farm, {VILLAGE}", f"Hill Farm, {VILLAGE}"),
        (f"Pant House West, Pontsticill, {TOWN}, CF48 2TU", f"Pant House East, Pontsticill, {TOWN}, CF48 2TU"),
        (f"Bramdale, Ash Road, {TOWN}, CF48 4HH", f"Rivendale, Ash Road, {TOWN}, CF48 4HH"),
        ("Park Hotel, Coventry Road, Leeds, LS1 4AP", "Park Stores, Coventry Road, Leeds, LS1 4AP"),
        ("Unit 6, Penny Industrial Estate, Bude, EX23 8QN", "Travis Perkins, Penny Industrial Estate, Bude, EX23 8QN"),
        (f"Cartref, Heolgerrig, {TOWN}, CF48 1SB", f"Cartref, Swansea Road, {TOWN}, CF48 1HT"),
        (f"Lower Hill Farm, {VILLAGE}", f"Hill Farm, {VILLAGE}"),
        ("The Stables, Colney Hall, Norwich, Norfolk, NR4 7UY", "Norfolk Hospital, Colney Lane, Norwich, NR4 7UY"),
        ("5 Pennygillam Ind Est, Launceston, PL15 7ED", "Unit 5, Pennygillam Court, Launceston, PL15 7ED"),
        (f"12 Pembury Court, {HACKNEY}", f"12 {HACKNEY}"),
        (f"2 Wern Lane, {TOWN}, CF48 1AG", f"2 Wern Road, {TOWN}, CF48 1RE"),
        ("6 New Market Road, Edinburgh EH14 1RJ", "Stenhouse Cross, 6, Edinburgh"),
        (f"Flat 1, 5 {HACKNEY}", f"Flat G01, 5 {HACKNEY}"),
        (f"24B {HACKNEY}", f"Flat 1, 24B {HACKNEY}"),
    ],
)
def test_words_that_the_parser_cut_off_tell_two_houses_apart(found, typed, entry):
    assert found(typed, entry) is None


def test_a_street_that_the_register_has_is_not_the_long_form_of_another(found):
    entries = f"2 Bryn Terrace, Pontsticill, {TOWN}, CF48 2UL", f"4 Brynmair Terrace, {TOWN}, CF47 0AA"
    assert found(f"2 Brynmair Terrace, {TOWN}", *entries) is None


def test_a_flat_in_a_street_is_no_rival_of_the_house_with_its_number(found):
    assert found("4 Pembury Road, Hackney, E5 8LJ", f"Flat 4, {HACKNEY}", f"4 {HACKNEY}") == 1


def test_the_entry_with_most_of_the_words_outranks_the_others(found):
    entries = [f"{name}, Watton Road, Norwich, NR4 7UY" for name in ("Colney Hall", "The Lodge, Colney Hall")]
    assert found("The Lodge, Colney Hall, Norwich, NR4 7UY", *entries) == 1
    entries = [f"{name}1 Oakland Street, Bedlinog, Treharris, CF46 6TE" for name in ("Gwyrthwynt Villas, ", "")]
    assert found("1 Oakland Street, Treharris, Mid Glamorgan, CF46 6TE", *entries) == 1
