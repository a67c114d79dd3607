import pytest

from tests.files.samples import delimited


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def table(tmp_path):
    def save(rows, header=("place", "address")):
        (tmp_path / "a.csv").write_text(delimited([header, *rows]))
        return "a.csv"

    return save
