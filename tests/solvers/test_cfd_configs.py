"""The flow solvers are recognised, and Fluent's and STAR-CCM+'s binary models get a sentence."""

import shutil
import tomllib
from pathlib import Path

import pandas as pd
import pytest

from hierrun.describe import typed_job
from hierrun.jobs.frames import conform
from hierrun.jobs.recognise import recognise_solver
from hierrun.jobs.recognise_table import recognise_solvers
from hierrun.jobs.solvers import load_solvers

SOLVERS = load_solvers()


@pytest.mark.parametrize(
    ("field", "text", "solver"),
    [
        ("command", "mpirun -np 8 rhoSimpleFoam -parallel", "openfoam"),
        ("command", "foamRun -solver fluid", "openfoam"),
        ("command", "./Allrun", "openfoam"),
        ("command", "fluentMeshToFoam wing.msh", "openfoam"),
        ("command", "./run.sh seatFoam.inp", None),
        ("name", "seat_foam", None),
        ("name", "effluent", None),
        ("application", "ANSYS Fluent", "fluent"),
        ("command", "/ansys_inc/v231/fluent/bin/fluent 3ddp -g -i run.jou", "fluent"),
        ("application", "Simcenter STAR-CCM+", "starccm"),
        ("command", "starccm+ -batch aero.sim", "starccm"),
    ],
)
def test_recognition(field, text, solver):
    assert recognise_solver({field: text}, SOLVERS) == solver
    in_bulk = recognise_solvers(conform(pd.DataFrame({field: [text]})), SOLVERS)
    assert in_bulk.dropna().tolist() == ([solver] if solver else [])


@pytest.mark.parametrize("command", ["deck", "predict"])
@pytest.mark.parametrize(
    ("name", "solver"), [("a.cas.h5", "fluent"), ("A.CAS", "fluent"), ("a.sim", "starccm")]
)
def test_a_binary_model_gets_a_sentence(hierrun, write, site_bundle, command, name, solver):
    flags = ["--model", site_bundle] if command == "predict" else []
    run = hierrun(command, write({name: b"\x89HDF\r\n\x1a\n\0\0"}), *flags)
    said = " ".join(run.err.split())
    assert run.status == 2
    assert "binary" in said
    assert f"--solver {solver} --set" in said


@pytest.mark.parametrize("solver", ["fluent", "starccm"])
def test_parameters_can_be_typed_in(solver):
    job = typed_job({"solver": solver, "cells": "4e7", "iterations": "2000"}, SOLVERS)
    assert (job["cells"], job["iterations"]) == (40_000_000, 2000)


def test_a_sites_own_fluent_config_stands_over_the_shipped_one(tmp_path):
    path = shutil.copy(
        Path(__file__).parents[1] / "stored/solver-v1.toml", tmp_path / "fluent.toml"
    )
    config = load_solvers(tmp_path)["fluent"]

    def holds(loaded, written):
        if isinstance(written, dict):
            return all(holds(loaded[key], value) for key, value in written.items())
        return loaded == written

    assert holds(config.model_dump(mode="json"), tomllib.loads(path.read_text()))
    assert config.sizes == ["cells"]
