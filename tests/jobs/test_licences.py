import pytest

from hierrun.describe import typed_job
from hierrun.errors import InputError
from hierrun.jobs.licences import licences_among, tokens_in
from hierrun.jobs.recognise import recognise_solver, solver_of_deck
from hierrun.jobs.solvers import load_solvers

SOLVERS = load_solvers()


def test_abaqus_takes_the_tokens_of_its_published_table():
    tokens = SOLVERS["abaqus"].licence.tokens
    assert [tokens.on(cores) for cores in (1, 2, 4, 8, 16, 32, 64)] == [5, 6, 8, 12, 16, 21, 28]


@pytest.mark.parametrize(
    ("licence", "solver", "tokens"),
    [
        ("abaqus@flex:16,scratch:500", "abaqus", 16),
        ("abaqus*12", "abaqus", 12),
        ("abaqus", "abaqus", 1),
        ("abaqus:8|abaqus_old:9", "abaqus", 8),
        ("abaqus:8,nastran:2", "nastran", 2),
        ("hwu:50", "radioss", 50),
        ("hwu:50", None, 50),
        ("12", "abaqus", 12),
        ("scratch:500", None, None),
        ("abaqus:0", "abaqus", None),
    ],
)
def test_only_the_solvers_own_licences_are_its_tokens(licence, solver, tokens):
    assert tokens_in(licence, solver, SOLVERS) == tokens


def test_a_resource_is_a_licence_if_a_config_names_it_and_it_is_a_count():
    resources = {"ncpus": "8", "abaqus_tokens": "12.00", "abaqus_version": "v2023", "hwu": 0}
    assert licences_among(resources, SOLVERS) == "abaqus_tokens:12"


def test_a_typed_licence_gives_the_solver_and_the_tokens():
    job = typed_job({"licence": "abaqus:21", "name": "nastran_check"}, SOLVERS)
    assert (job["solver"], job["licence_tokens"]) == ("abaqus", 21)


def test_a_site_recognises_its_portal_and_states_its_tokens(tmp_path):
    (tmp_path / "crash.toml").write_text(
        'label = "Crash"\nfamily = "explicit"\nlicence.tokens = { base = 1, free_cores = 4 }\n'
        "[recognise]\nqueue = ['^fast$']\ncomment = ['portal:7']\n"
        'deck_suffixes = [".inp", ".pc"]\nshared_suffixes = [".inp"]\n'
    )
    solvers = load_solvers(tmp_path)
    assert recognise_solver({"queue": "fast"}, solvers) == "crash"
    assert recognise_solver({"comment": "from Portal:7"}, solvers) == "crash"
    assert recognise_solver({"queue": "fast", "command": "abaqus job=a"}, solvers) == "abaqus"
    assert [solver_of_deck(deck, solvers) for deck in ("a.inp", "a.pc")] == ["abaqus", "crash"]
    assert [solvers["crash"].licence.tokens.on(cores) for cores in (2, 16)] == [1, 13]


@pytest.mark.parametrize(
    "line", ["licence.names = ['(']", "licence.tokens.exponent = 99", "recognise.cores = ['-n']"]
)
def test_a_wrong_rule_is_refused_by_its_key(tmp_path, line):
    (tmp_path / "abaqus.toml").write_text(line)
    with pytest.raises(InputError, match=line.split()[0]):
        load_solvers(tmp_path)
