"""The MPI library's own variables, and the messages inside its collectives."""

import pytest

VECTOR = 8192  # bytes in each of the program's five reductions


def gaps(report):
    return {gap["what"]: gap["why"] for gap in report["not_measured"]}


@pytest.mark.mpi_with("openmpi")
@pytest.mark.parametrize("threshold, peers", [("1000", [(0, 1), (1, 0)]), ("2000", [])])
def test_queue_length(sonde, mpi, threshold, peers):
    report = sonde.record(mpi.job("internals.c", "queue"), "--mpi-variables", "*unexpected*,nope",
                          "--mpi-variables-threshold", threshold).report
    [queue] = report["mpi_variables"]
    assert queue["name"] == "pml_ob1_unexpected_msgq_length"
    assert queue["value"]["max"] in (20, 21) and queue["value"]["max_rank"] == 0
    assert [(pair["rank"], pair["peer"]) for pair in queue["peers"]] == peers
    assert gaps(report)["mpi_variables"].endswith("nope is not reported by this MPI")


def test_asking_for_everything_harms_nothing(sonde, mpi):
    report = sonde.compare(mpi.job("internals.c", "reductions"), "--mpi-variables", "*",
                           "--collective-messages").report
    if mpi.has("openmpi"):
        assert report["mpi_variables"] and report["collective_messages"]
    else:
        assert "not reported by this MPI" in gaps(report)["collective_messages"]
        assert report["mpi_variables"] or "not reported by" in gaps(report)["mpi_variables"]


@pytest.mark.mpi_with("openmpi")
@pytest.mark.parametrize("ranks, number, name", [
    (4, 1, "linear"), (4, 3, "recursive doubling"), (6, 3, "recursive doubling"), (4, 4, "ring"),
    (4, 6, "Rabenseifner"), (6, 6, "Rabenseifner")])
def test_the_algorithm_of_an_allreduce(sonde, mpi, ranks, number, name):
    forced = {"OMPI_MCA_coll_tuned_use_dynamic_rules": "1",
              "OMPI_MCA_coll_tuned_allreduce_algorithm": str(number)}
    run = sonde.record(mpi.job("internals.c", "reductions", ranks=ranks), "--collective-messages",
                       env=forced)
    [call] = run.report["collective_messages"]
    assert call["call"] == "MPI_Allreduce" and call["algorithm"].startswith(name)
    # The program's own ring of messages stays apart.
    assert run.matrix == {(r, (r + 1) % ranks): (5 * VECTOR, 5) for r in range(ranks)}
    if (ranks, number) == (4, 3):
        assert {(pair["src"], pair["dst"]): pair["bytes"] for pair in call["pairs"]} == {
            (r, r ^ bit): 5 * VECTOR for r in range(4) for bit in (1, 2)}
        assert "Inside MPI_Allreduce" in run.text()
