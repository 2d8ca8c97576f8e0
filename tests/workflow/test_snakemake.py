"""A real workflow is measured, modelled, and run again with the generated profile."""

import json
import subprocess
import sys

from tests import needs

SNAKEFILE = """
rule all:
    input: expand("out/{mesh}.txt", mesh=glob_wildcards("meshes/{mesh}.inp").mesh)

rule solve:
    input: "meshes/{mesh}.inp"
    output: "out/{mesh}.txt"
    benchmark: "benchmarks/{mesh}.tsv"
    resources: mem_mb=2000, queue="any"
    shell: "{config[python]:q} -S solve.py {input} {output} {resources.mem_mb} {resources.queue}"
"""
# It needs a megabyte for each kilobyte of its mesh, and is held to its request as on a cluster.
# Contact needs more than the mesh's size suggests, so that task must be retried.
SOLVER = """
import os, resource, sys, time
mesh, out, request = sys.argv[1], sys.argv[2], int(sys.argv[3])
print(request, file=open(mesh + ".requests", "a"), flush=True)
resource.setrlimit(resource.RLIMIT_DATA, (request * 10**6,) * 2)
matrix = b"1" * int(os.path.getsize(mesh) * 1000 * (2.2 if "contact" in mesh else 1))
time.sleep(1.5)
print(sys.argv[4], file=open(out, "w"), flush=True)
"""


def test_measure_model_and_run_again(tmp_path, hierrun):
    program = needs.program("snakemake")
    (tmp_path / "Snakefile").write_text(SNAKEFILE)
    (tmp_path / "solve.py").write_text(SOLVER)
    (tmp_path / "meshes").mkdir()

    def run(kilobytes, *arguments):
        for name, size in kilobytes.items():
            (tmp_path / "meshes" / f"{name}.inp").write_bytes(bytes(size * 1000))
        common = ["--cores", "8", "--scheduler", "greedy", "--config", f"python={sys.executable}"]
        done = subprocess.run(
            [program, *arguments, *common],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stderr

    def requested(name):
        return [int(mb) for mb in (tmp_path / f"meshes/{name}.inp.requests").read_text().split()]

    run({f"m{size}": size for size in [*range(10, 60, 3), 330, 360, 390]}, "--benchmark-extended")
    model = tmp_path / "model.zip"
    trained = hierrun("workflow", "train", tmp_path / "benchmarks", "--out", model, "--json")
    memory = json.loads(trained.out)["targets"][1]
    assert (memory["process"], memory["basis"], memory["inputs"]) == (
        "solve",
        "trees",
        ["input_bytes"],
    )
    site = tmp_path / "site"
    site.mkdir()
    (site / "config.yaml").write_text("set-resources:\n  solve: {queue: bigmem, mem: 9GB}\n")
    merging = ["--model", model, "--profile", site, "--out", tmp_path / "profile"]
    assert "replaces its mem of 9GB" in hierrun("workflow", "config", *merging).err

    profiles = ["--profile", "site", "--workflow-profile", "profile"]
    run({"small": 50, "large": 450, "contact": 150}, *profiles)
    assert (tmp_path / "out" / "small.txt").read_text() == "bigmem\n"
    (small,), (large,) = requested("small"), requested("large")
    assert 50 < small < 200
    assert 450 < large < 900
    first, second = requested("contact")
    assert first < 330 < second == 2 * first
