# [PYTEST_OPTION...]: run the MPI tests on conda-forge's Open MPI 5, MPICH 5 and MVAPICH.
#
# MPICH 5 brings the MPI-5 ABI's library too. SONDE_INTERNAL_CONDA names the environments' folder.

folder=$(realpath -m "$(caller_path "${SONDE_INTERNAL_CONDA:-$SONDE_ROOT/build/conda}")")
names=() prefixes=()

# need_environment NAME PACKAGE...
need_environment() {
    local name=$1 prefix=$folder/$1
    shift
    names+=("$name") prefixes+=("$prefix")
    [[ ! -x $prefix/bin/mpiexec ]] || return 0
    command -v micromamba >/dev/null ||
        die "micromamba is not on PATH. It is one program and needs no root: see Installation in" \
            "the Mamba manual, or run \"conda install -c conda-forge micromamba\""
    say "creating $prefix with $*"
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@"
}

need_environment openmpi5 openmpi=5 mpi4py=4
need_environment mpich5 mpich=5 mpi4py=4
need_environment mvapich mvapich=4.1

# A test's name ends with its MPI's, which is its environment's.
SONDE_INTERNAL_TEST_MPIS=$(IFS=: && echo "${prefixes[*]}") \
    exec ./dev test --only e2e "${names[@]}" -- "$@"
