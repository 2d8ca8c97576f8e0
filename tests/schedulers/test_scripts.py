from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierrun.errors import InputError
from hierrun.schedulers.scripts import is_script, read_script
from tests.damage import damaged
from tests.history.helpers import GB, SOLVERS, read, values


@pytest.fixture
def script(tmp_path):
    def written(text, *arguments, **options):
        (tmp_path / "job.sh").write_text(f"#!/bin/bash\n{text}\n")
        return read_script(tmp_path / "job.sh", SOLVERS, arguments, **options)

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
    (tmp_path / "secret.bdf").write_text("SOL 101\nCEND\nBEGIN BULK\n")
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


@pytest.mark.parametrize(
    ("body", "deck"),
    [
        ('M=${1:-"/p/a.inp"}\nabaqus job=x input=$M', "a"),
        ("D=a; abaqus job=${M:-${N:-$D}}", "a"),
        (": ${M:='a'}; abaqus job=$M", "a"),
        ("abaqus cpus=$(( (SLURM_NNODES + 1) * 16 )) job=a", "a"),
        ("abaqus cpus=$(wc -l < $(echo $PBS_NODEFILE) | tr -d ' ') job=a", "a"),
        ("N=2; abaqus job=c$((N * 3 + 1))_$(printf %03d $N)", "c7_002"),
        ("A=p; B=a; C=1; abaqus job=/$A/${B}_$C-$C", "a_1-1"),
        ('F=/z/b.dat; abaqus job="$(basename "${F/b.dat/a.inp}" .inp)"', "a"),
        ('O=(job=a cpus=2); abaqus "${O[@]}"', "a"),
        ('C="abaqus job=a"; C+=" cpus=2"; eval $C', "a"),
        ("srun bash -c 'abaqus job=a'", "a"),
        ("echo 'one\nabaqus job=b\n'; abaqus job=a", "a"),
        ("echo $((1 << N)) '<<E'\nabaqus job=a", "a"),
        ("stop() { abaqus job=b; }\nrun() {\n abaqus job=$1\n}\ntrap stop TERM\nrun a", "a"),
        ("(cd /q; ls); pushd /r; popd; cd /s; cd -; abaqus job=a", "a"),
        ('if [ -z "$1" ]; then M=a; else M=$1; fi; abaqus job=$M', "a"),
        ("M=a; [[ $M == b ]] && M=c; abaqus job=$M", "a"),
        ("K=2; case $K in 1) M=b;; 2|3) M=a;; *) M=c;; esac; abaqus job=$M", "a"),
        ("if [ -d /x ]; then A=abq2022; else A=abq2023; fi; $A job=a", "a"),
        ("set M = a\nif ( -e x ) then\n rm x\nendif\nabaqus job=$M", "a"),
        ("abaqus fetch job=b\nabaqus make library=u.f\nabaqus job=a", "a"),
        ("abaqus job=b datacheck\nabaqus job=a\nabaqus python post.py b.inp", "a"),
        ("python nastran2abaqus.py b.bdf\ntime abaqus job=a > nastran.inp", "a"),
        ("abaqus -job b -input a", "a"),
        ("if ! abaqus job=a; then exit 1; fi", "a"),
        ('abaqus() { command abaqus "$@"; }; abaqus job=a', "a"),
        ("abaqus job=b input=$WORK/a.inp", None),
        ("abaqus job=b input=c_$SLURM_ARRAY_TASK_ID.inp", None),
        ("abaqus -job b -input $(ls *.inp | head -1)", None),
        ("if [ -f a.res ]; then M=b; else M=a; fi; abaqus job=$M", None),
        ("M=a; for M in *.inp; do abaqus job=x input=$M; done", None),
        ("M=a; while read M; do abaqus job=$M; done < list", None),
    ],
)
def test_the_shell_is_followed(script, body, deck):
    fields = script(f"#SBATCH -t 5\ncd /p\n{body}").fields
    assert (fields["solver"], fields.get("deck")) == ("abaqus", deck and f"/p/{deck}.inp")


def test_a_job_name_does_not_stand_in_for_an_unknown_input(script, tmp_path):
    (tmp_path / "b.inp").touch()
    assert "deck" not in script("abaqus job=b input=$X").fields


def test_several_decks_are_warned_of(script):
    found = script("cd /p; for m in a b; do abaqus job=$m; done")
    assert found.fields["deck"] == "/p/a.inp"
    assert "several decks" in found.warnings[0]


def test_another_programs_input_names_no_solver(script, tmp_path):
    (tmp_path / "a.inp").write_text("! HF def2-SVP\n* xyz 0 1\nH 0 0 0\n*\n")
    assert script("orca a.inp > abaqus.log").fields.keys().isdisjoint({"solver", "deck"})
    (tmp_path / "a.inp").write_text("*HEADING\n*NODE\n1,0,0,0\n")
    assert script("./solve a.inp").fields["solver"] == "abaqus"


@pytest.mark.parametrize(
    "body",
    [
        'abaqus job="${2:-b}"',
        'shift; abaqus input="$@"',
        'while [ $# -gt 0 ]; do case $1 in -m) M=$2; shift;; esac; shift; done; abaqus job="$M"',
    ],
)
def test_a_script_from_memory_gets_its_arguments(body):
    content, arguments = f"cd /p; {body}".encode(), ["-m", "my a"]
    found = read_script(Path("wrap"), SOLVERS, content=content, script_arguments=arguments)
    assert (found.fields["name"], found.fields["deck"]) == ("wrap", "/p/my a.inp")


@pytest.mark.parametrize(
    ("body", "used"),
    [
        ("abaqus job=a cpus=4", 4),
        ("abaqus job=a cpus=$SLURM_NTASKS", 2),
        ("nastran a.bdf dmp=2 smp=4", 8),
        ("optistruct a.fem -nt 4", 4),
        ("export OMP_NUM_THREADS=2; mpirun -np 8 engine_linux64 -i a_0001.rad", 16),
        ("optistruct a.fem -np 8 -nt 4", None),
        ("srun engine_linux64 -i a_0001.rad -nt 16", None),
        ("abaqus job=a cpus=${SLURM_CPUS_ON_NODE:-1}", None),
        ("abaqus job=a cpus=16 & abaqus job=b cpus=16 & wait", None),
        ("abaqus job=a datacheck cpus=1; abaqus job=a cpus=32", None),
        ("abaqus job=a", None),
    ],
)
def test_idle_cores_are_warned_of(script, body, used):
    found = script(f"#SBATCH -n 2 -c 16\n{body}")
    assert found.fields["cpus"] == 32
    warned = [warning for warning in found.warnings if "would be idle" in warning]
    assert [f"use {used} of the job's 32" in each for each in warned] == [True] * bool(used)


@pytest.mark.parametrize(
    ("directive", "variable"),
    [
        ("#SBATCH --array=1,3-7:2%2", "SLURM_ARRAY_TASK_ID"),
        ("#PBS -J 1-7:2 -W max_run_subjobs=2", "PBS_ARRAY_INDEX"),
        ("#PBS -t 1,3,5,7%2", "PBS_ARRAYID"),
        ('#BSUB -J "doe[1-7:2]%2"', "LSB_JOBINDEX"),
        ("#$ -t 1-7:2 -tc 2", "SGE_TASK_ID"),
    ],
)
def test_an_array_and_one_of_its_tasks(script, directive, variable):
    text = f"{directive}\ncd /p; abaqus job=doe input=case_${{{variable}:-0}}.inp"
    whole = script(text)
    assert (whole.array.tasks, whole.array.throttle) == ((1, 3, 5, 7), 2)
    assert "deck" not in whole.fields
    assert script(text, task=5).fields["deck"] == "/p/case_5.inp"


@pytest.mark.parametrize("indices", ["9-1", "1-x", "1-5000000", "1-9%x"])
def test_a_bad_array_is_refused(script, indices):
    with pytest.raises(InputError, match=r"line 2: an array"):
        script(f"#SBATCH -a {indices}")


@pytest.mark.parametrize(("scope", "copies"), [("", 2), ("task", 8), ("job", 1)])
def test_a_site_says_what_lsf_reserves_memory_for(script, monkeypatch, scope, copies):
    monkeypatch.setenv("HIERRUN_LSF_MEMORY_PER", scope)
    found = script('#BSUB -n 8 -R "span[ptile=4] rusage[mem=1GB]"')
    assert found.fields["requested_memory_bytes"] == copies * GB
    assert bool(found.warnings) == (not scope)


def test_pbs_nodes_mean_the_same_in_a_script_and_in_its_record(script):
    record = (
        "03/01/2025 12:00:00;E;7.s;user=a Resource_List.select=4:ncpus=1 exec_host=n/0+n/1+n/2+n/3"
    )
    assert values(read(f"{record} start=1740826800 end=1740830400 Exit_status=0\n"), "nodes") == [
        script("#PBS -l select=4:ncpus=1").fields["nodes"]
    ]


SHELL = [
    *" \n;&|()<>{}[]'\"`$\\#=",
    "$(",
    "${",
    "$((",
    "<<E",
    "A",
    "1",
    ":-",
    "%",
    "/",
    "@",
    "f()",
    "f",
]
KEYWORDS = "if then else fi for in do done while case esac [[ eval set -- shift cd unset abaqus"
SHELL += [f" {word} " for word in KEYWORDS.split()]


@given(st.lists(st.sampled_from(SHELL), max_size=40).map("".join))
def test_any_shell_text_is_read_and_spares_what_came_before(text):
    found = read_script(Path("a"), SOLVERS, content=f"nastran /p/a.bdf\n{text}".encode())
    assert found.fields["deck"] == "/p/a.bdf"


@pytest.mark.parametrize("text", ["$(" * 5000, "a|" * 30_000, "A='eval $A'; eval $A"], ids=len)
def test_endless_nesting_is_cut_short(script, text):
    found = script(f"nastran a.bdf\n{text}")
    assert found.fields["solver"] == "nastran"
    assert "too long to follow" in found.warnings[0]


@pytest.mark.parametrize(
    "directive",
    [
        "#SBATCH -L matlab,abaqus@flex:12",
        "#PBS -l ncpus=8,abaqus_tokens=12",
        '#BSUB -R "rusage[mem=9GB:abaqus=12:duration=5||abaqus=3]"',
        "#$ -l gpu=1,abaqus=12",
    ],
)
def test_licences_tell_the_tokens_and_the_solver(directive):
    assert values(read(f"{directive}\n./run.sh\n"), "solver", "licence_tokens") == [("abaqus", 12)]


@pytest.mark.parametrize(
    ("body", "solver", "deck"),
    [
        ("mpiexec $ANSYS/bin/lsdyna_mpp.e I=a.k memory=200m", "lsdyna", "a.k"),
        ("ansys231 -b -o b.dat -i a.dat", "ansys", "a.dat"),
        ("ansys231 -b < a.inp > b.dat", "ansys", "a.inp"),
        ("fluent 3ddp -g -t32 -i run.jou > out.dat", "fluent", None),
        ("decomposePar; srun simpleFoam -parallel -case wing", "openfoam", "wing"),
        ("cd wing; simpleFoam", "openfoam", "wing"),
        ("simpleFoam", "openfoam", None),
    ],
)
def test_how_each_solver_is_given_its_deck(script, tmp_path, body, solver, deck):
    (tmp_path / "wing/system").mkdir(parents=True)
    (tmp_path / "wing/system/controlDict").touch()
    fields = script(body).fields
    assert (fields["solver"], fields.get("deck")) == (solver, deck and str(tmp_path / deck))


def test_a_config_may_say_how_its_solver_is_called(tmp_path):
    rules = {"cores": (r"width:(\d+)",), "helpers": ("--dry",)}
    recognise = SOLVERS["nastran"].recognise.model_copy(update=rules)
    solvers = {**SOLVERS, "nastran": SOLVERS["nastran"].model_copy(update={"recognise": recognise})}
    content = b"#SBATCH -n 8\nnastran --dry /b.bdf\nnastran /a.bdf width:2"
    found = read_script(tmp_path / "job.sh", solvers, content=content)
    assert found.fields["deck"] == "/a.bdf"
    assert "use 2 of the job's 8 cores" in found.warnings[0]


@pytest.mark.parametrize(
    ("body", "solver", "application"),
    [
        ("ccx a", "abaqus", "calculix"),
        ("OMP_NUM_THREADS=4 srun /opt/abaqus_like/ccx_2.21_MT -i a", "abaqus", "calculix"),
        ("abaqus job=ccx_twin input=a.inp", "abaqus", None),
        ("python ccxt_prices.py", None, None),
    ],
)
def test_calculix_runs_abaqus_decks(script, tmp_path, body, solver, application):
    (tmp_path / "a.inp").touch()
    fields = script(body).fields
    assert (fields.get("solver"), fields.get("application")) == (solver, application)
    assert fields.get("deck") == (solver and str(tmp_path / "a.inp"))
