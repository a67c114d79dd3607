from sameplace.core.addresses.memo import Memo


def test_a_memo_reads_once_for_each_country_and_stays_bounded():
    calls = []
    memo = Memo(3, lambda text, country: calls.append(text) or f"{text} {country}")
    assert [memo("a", "US"), memo["US"]["a"], memo("a", "DE")] == ["a US", "a US", "a DE"]
    assert calls == ["a", "a"]
    for number in range(20):
        assert memo(str(number), f"C{number % 4}") == f"{number} C{number % 4}"
        assert sum(map(len, memo.values())) <= 3
