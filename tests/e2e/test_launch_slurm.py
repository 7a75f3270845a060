"""`sonde run` with a real Slurm on two hosts."""

import shlex

import pytest
from support import MPICH, OPENMPI, run, start, wait_until
from testbed.checks import (assert_left_clean, assert_whole_ring, messages, mpi_steps, names_in,
                            summaries)

PLUGINS = pytest.mark.parametrize("library, plugin", [(OPENMPI, "pmix"), (MPICH, "pmi2")],
                                  ids=["pmix", "pmi2"])


def submit(slurm, sonde, script, *options):
    """Returns the id of a batch job on both nodes, whose output goes to the file "log"."""
    command = slurm.command("sbatch", "--parsable", "-N2", "-o", "log", *options, "--wrap", script)
    return run(command, cwd=sonde.directory).expect().stdout.strip()


def await_end(slurm, job):
    wait_until(lambda: job not in slurm.output("squeue", "-h", "-o", "%i").split(), "the job's end")


@PLUGINS
@pytest.mark.parametrize("order", ["around", "under"])
def test_srun(sonde, slurm, library, plugin, order):
    srun, wrapper = ["srun", "-N2", f"--mpi={plugin}"], [sonde.path, "run", "--"]
    words = [*wrapper, *srun] if order == "around" else [*srun, *wrapper]
    result = run(slurm.command(*words, library.compile("ring.c")), cwd=sonde.directory).expect()
    assert (summaries(result), messages(result)) == (1, [])
    (name,) = names_in(sonde.directory)
    recording = sonde.open(sonde.directory / name)
    assert_whole_ring(recording, 2)
    assert_left_clean(slurm.cluster, recording)


@pytest.mark.parametrize("export, mine", [("--export=NONE", ""), ("--export=MINE", "kept"),
                                          ("--export ALL,LD_PRELOAD=libm.so.6", "kept")])
def test_a_restricted_export_lets_only_the_probe_through(sonde, slurm, export, mine):
    script = f"srun -N2 {export} /bin/sh -c 'echo \"$MINE\" \"$1\"' sh --export=NONE"
    command = slurm.command(sonde.path, "run", "-o", "run", "--", "sh", "-c", script)
    result = run(command, cwd=sonde.directory, env={"MINE": "kept"}).expect()
    assert result.lines == [f"{mine} --export=NONE"] * 2
    recording = sonde.open(sonde.directory / "run")
    assert 2 in [step["ranks"] for step in recording.report["steps"]]
    assert_left_clean(slurm.cluster, recording)


def test_a_batch_script_with_srun_and_both_mpiruns(sonde, slurm):
    launches = [["srun", "--mpi=pmi2", MPICH.compile("ring.c")],
                ["mpiexec.openmpi", "--bind-to", "none", OPENMPI.compile("ring.c")],
                ["mpiexec.mpich", MPICH.compile("ring.c")]]
    steps = "; ".join(shlex.join(map(str, launch)) for launch in launches)
    # As `sbatch --export=NONE` leaves it, without the slow login shell that that option starts.
    script = f"SLURM_EXPORT_ENV=NONE {sonde.path} run -- sh -ec {shlex.quote(steps)}"
    job = submit(slurm, sonde, script, "-n2")
    await_end(slurm, job)
    recording = sonde.open(sonde.directory / f"sonde-{job}")
    log = (sonde.directory / "log").read_text()
    steps = mpi_steps(recording)
    assert [(ranks, calls["MPI_Isend"]) for ranks, calls in steps] == [(2, 20)] * 3, log
    assert recording.report["run"]["job_id"] == job
    assert_left_clean(slurm.cluster, recording)


@pytest.mark.parametrize("order", ["around", "under"])
def test_scancel_keeps_every_completed_call(sonde, slurm, order):
    srun = ["srun", "-N2", "--mpi=pmix", "--unbuffered", "--job-name", order]
    wrapper = [sonde.path, "run", "-o", "run", "--interval", "60", "--"]
    words = [*wrapper, *srun] if order == "around" else [*srun, *wrapper]
    command = slurm.command(*words, OPENMPI.compile("endings.c"), "exchange", "deadlock")
    with start(command, cwd=sonde.directory) as job:
        job.await_output("ready", 2)
        slurm.output("scancel", "--name", order)
        assert job.wait().status == 143
    recording = sonde.open(sonde.directory / "run")
    assert_left_clean(slurm.cluster, recording)
    assert (recording.counts["MPI_Sendrecv"], recording.report["complete"]) == (50, False)


def test_a_job_submitted_from_a_recording_is_no_part_of_it(sonde, slurm):
    submission = ["sbatch", "--parsable", "-o", "log", "--wrap", 'echo "[$SONDE_RUN$LD_PRELOAD]"']
    result = run(slurm.command(sonde.path, "run", "--", *submission), cwd=sonde.directory).expect()
    await_end(slurm, result.stdout.strip())
    assert (sonde.directory / "log").read_text() == "[]\n"
