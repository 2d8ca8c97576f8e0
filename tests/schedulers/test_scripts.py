import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierrun.errors import InputError
from hierrun.schedulers.scripts import is_script, read_script
from tests.damage import damaged
from tests.history.helpers import GB, SOLVERS, read, values


@pytest.fixture
def script(tmp_path):
    def written(text, *arguments):
        (tmp_path / "job.sh").write_text(f"#!/bin/bash\n{text}\n")
        return read_script(tmp_path / "job.sh", SOLVERS, arguments)

    return written


@pytest.mark.parametrize(
    ("text", "walltime", "cpus", "memory"),
    [
        ("#SBATCH -t2-12 -n4 -c 2 --mem-per-cpu 1G # -t 5", 216_000, 8, 8 * GB),
        ("#SBATCH --time=30:01 -N 2-4 --mem=1024", 1860, 2, 2 * GB),
        ("#SBATCH --time=0 --mem=0", None, None, None),
        ("#SBATCH --gres=gpu:a100:2 --mem-per-gpu=1G\ndate\n#SBATCH -t 5", None, None, 2 * GB),
        ("#PBS -l walltime=90\n#SBATCH -n 2", 90, 2, None),
        ("#PBS -l select=2:ncpus=8:mem=4gb\n#PBS -lwalltime=30:00", 1800, 16, 8 * GB),
        ("#PBS -V -l nodes=2:ppn=4,pmem=1gb,walltime=1:00:00", 3600, 8, 8 * GB),
        ('#BSUB -W 30:00 -n 4,8 -We 5\n#BSUB -R "rusage[mem=2GB]"', 108_000, 4, 2 * GB),
        ("#BSUB -W 90/hostA -M 1048576!", 5400, None, GB),
        ("#$ -pe smp 4\ndate\n#$ -l h_rt=90,h_vmem=1g", 90, 4, 4e9),
    ],
)
def test_request(script, text, walltime, cpus, memory):
    fields = script(text).fields
    columns = ("requested_walltime_s", "cpus", "requested_memory_bytes")
    assert tuple(map(fields.get, columns)) == (walltime, cpus, memory)


@pytest.mark.parametrize("line", ["#SBATCH -t $T", "#PBS -l walltime=2-12", "#$ -l h_rt=30:00"])
def test_what_the_scheduler_would_refuse_is_refused(script, line):
    with pytest.raises(InputError, match=r"job\.sh: line 2"):
        script(line)


def test_the_command_line_overrides(script):
    found = script("#SBATCH -t 5 --mem=8G -p cae", "--time=1:00:00", "--mem-per-cpu", "1G", "-n2")
    assert found.scheduler == "slurm"
    assert found.fields["queue"] == "cae"
    assert found.fields["requested_walltime_s"] == 3600
    assert found.fields["requested_memory_bytes"] == 2 * GB


@pytest.mark.parametrize(
    ("body", "solver", "deck"),
    [
        ("abaqus job=$SLURM_JOB_NAME cpus=4", "abaqus", "hood.inp"),
        ('F=in/a.inp; abaqus job=x \\\n input="${F%.inp}"', "abaqus", "in/a.inp"),
        ("cd $SLURM_SUBMIT_DIR/r1 && nast20231 'my a.bdf' scr=yes", "nastran", "r1/my a.bdf"),
        ("export X=/opt/optistruct\n$X $(basename /z/a.fem) -nt 4", "optistruct", "a.fem"),
        ("starter_linux64 -i a_0000.rad\nengine_linux64 -i a_0001.rad", "radioss", "a_0000.rad"),
        ("module load abaqus\necho nastran\n# radioss\n./run.sh a.inp", "abaqus", "a.inp"),
        ("cat <<END\nnastran a.bdf\nEND\npython x.py", None, None),
        ("nastran $UNKNOWN.bdf", "nastran", None),
    ],
)
def test_solver_and_deck(script, tmp_path, body, solver, deck):
    fields = script(f"#SBATCH -J hood\n{body}").fields
    assert (fields.get("solver"), fields.get("deck")) == (solver, deck and str(tmp_path / deck))


def test_a_script_is_never_run(script, tmp_path):
    script(f"#PBS -N a\nX=$(touch {tmp_path}/ran)\nnastran `touch {tmp_path}/ran`")
    assert [path.name for path in tmp_path.iterdir()] == ["job.sh"]


def test_a_script_saved_on_windows_is_a_row():
    reading = read("#PBS -N Tür\r\n#PBS -q cae@srv\r\nnastran a.bdf\r\n".encode("utf-16"))
    assert values(reading, "name", "queue", "solver") == [("Tür", "cae", "nastran")]


def test_a_deck_is_no_script(tmp_path):
    (tmp_path / "a.rad").write_text("#RADIOSS STARTER\n/BEGIN\n")
    (tmp_path / "b").write_text("# mine\n#BSUB -n 1\n")
    assert [is_script(tmp_path / name) for name in ("a.rad", "b", "c")] == [False, True, False]


def test_an_uploaded_script_learns_nothing_of_files_outside(tmp_path):
    (upload := tmp_path / "upload").mkdir()
    (upload / "job.sh").write_text(f"#!/bin/sh\npython run.py {tmp_path}/secret.bdf\n")
    (tmp_path / "secret.bdf").touch()
    assert read_script(upload / "job.sh", SOLVERS).fields["solver"] == "nastran"
    assert "solver" not in read_script(upload / "job.sh", SOLVERS, confined_to=upload).fields


@pytest.mark.parametrize("use", ["$A ", "${A%%*b} ", "$(pwd) "])
def test_variables_cannot_expand_without_end(script, use):
    found = script(
        f"#SBATCH -t 5\nnastran a.bdf\nA={'a' * 4000}\ncd $A\n" + f"x {use * 400}\n" * 500
    )
    assert (found.fields["solver"], found.fields["requested_walltime_s"]) == ("nastran", 300)
    assert "too long to follow" in found.warnings[0]


SOUND = [
    "#SBATCH -t 1-2 -N2 --ntasks-per-node=4 -c 2 --gres=gpu:2 --mem-per-gpu=1G -D a --export=A=b",
    "#PBS -l select=2:ncpus=8:mem=4gb+1:ncpus=1,walltime=1:00:00 -N a -q b@c -v A=b",
    "#PBS -l nodes=2:ppn=4,pmem=1gb -d a",
    '#BSUB -W 1:30 -n 4,8 -M 2GB -R "span[ptile=2] rusage[mem=4]" -J a[1-3]',
    "#$ -pe smp 2-4 -l h_rt=1:00:00,h_vmem=1g -N a",
]
BODY = 'set B = a.inp; cd "$(dirname $0)"\ncat <<E\nE\nabaqus job=${A:-`basename $B .inp`} ${B%.*}'
ODD = ["", "0", "-1", "9" * 400, "1e999", "nan", "²", *"\n\0 '\"`$(){}[]:=,#-\\"]


@pytest.mark.parametrize("directive", SOUND)
@given(st.lists(st.tuples(st.integers(0, 999), st.sampled_from(ODD)), max_size=4))
def test_a_damaged_script_is_read_or_refused(script, directive, changes):
    try:
        fields = script(damaged(f"{directive}\n{BODY}", changes)).fields
    except InputError as refusal:
        assert changes
        assert "job.sh" in str(refusal)  # noqa: PT017
        return
    assert all(isinstance(value, str) or 0 < value < 1e300 for value in fields.values())


def test_a_solver_may_run_the_deck_of_another(tmp_path):
    deck, path = tmp_path / "plate.bdf", tmp_path / "job.sh"
    deck.touch()
    path.write_text("#!/bin/sh\noptistruct plate.bdf\n")
    fields = read_script(path, SOLVERS).fields
    assert (fields["solver"], fields["deck"]) == ("optistruct", str(deck))
