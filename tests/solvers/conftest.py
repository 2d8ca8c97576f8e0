import pytest

from hierrun.solvers import read_deck


@pytest.fixture
def write(tmp_path):
    """Write files by name, and return the path of the first."""

    def write_files(files):
        for name, content in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / next(iter(files))

    return write_files


@pytest.fixture
def check(write):
    """Read a deck, given as its text or as files by name, and compare the named parameters."""

    def check_deck(files, **expected):
        deck = read_deck(write({"deck.txt": files} if isinstance(files, str) else files))
        found = deck.parameters | {"solver": deck.solver}
        assert {name: found[name] for name in expected} == expected
        return deck

    return check_deck
