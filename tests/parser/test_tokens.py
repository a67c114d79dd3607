from hypothesis import given, settings
from hypothesis import strategies as st

from sameplace_parser.features import TABLE_ROWS, table_rows
from sameplace_parser.tokens import tokenise


def words(text):
    tokens = tokenise([text])
    return [tokens.joined[start:end] for start, end in zip(tokens.starts, tokens.ends, strict=True)]


def word_rows(text):
    return table_rows(tokenise([text]))[0].tolist()


def test_tokens_split_at_punctuation_and_between_letters_and_digits():
    assert words("12a Main St., #4") == ["12", "a", "Main", "St", "4"]


def test_each_character_of_an_unspaced_script_is_a_token():
    assert words("東京都1丁目 서울") == ["東", "京", "都", "1", "丁", "目", "서", "울"]


def test_vowel_signs_and_combining_accents_stay_in_their_word():
    assert words("ถนนสุขุมวิท Cafe\u0301 Ma\u200bin") == ["ถนนสุขุมวิท", "Cafe\u0301", "Ma\u200bin"]


def test_case_accents_and_width_do_not_change_a_word():
    assert word_rows("VINOHRADSKÁ ４６") == word_rows("vinohradska 46") == word_rows("Vinohradska\u0301 46")
    assert word_rows("Vinohradska") != word_rows("Vinohradski")


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text(max_size=30), max_size=5))
def test_a_text_has_the_same_features_alone_as_among_others(texts):
    together = table_rows(tokenise(texts))
    assert together.T.tolist() == [row for text in texts for row in table_rows(tokenise([text])).T.tolist()]
    assert ((together >= 0) & (together < TABLE_ROWS)).all()
