# [PYTEST_OPTION...]: run the MPI tests on conda-forge's Open MPI 5, MPICH 5 and MVAPICH.
#
# MPICH 5 brings the MPI-5 ABI's library too. SONDE_INTERNAL_CONDA names the environments' folder.

names=() prefixes=()

# need_environment NAME PACKAGE...
need_environment() {
    need_conda_environment "$1" bin/mpiexec "${@:2}"
    names+=("$1") prefixes+=("$(conda_prefix_of "$1")")
}

need_environment openmpi5 openmpi=5 mpi4py=4
need_environment mpich5 mpich=5 mpi4py=4
need_environment mvapich mvapich=4.1

# A test's name ends with its MPI's, which is its environment's.
SONDE_INTERNAL_TEST_MPIS=$(IFS=: && echo "${prefixes[*]}") \
    exec ./dev test --only e2e "${names[@]}" -- "$@"
