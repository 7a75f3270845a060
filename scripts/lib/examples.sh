# Builds and launches the programs in examples/, for the demos.

# mpi_tool NAME: Debian's Open MPI where it exists, since Debian's plain mpicc and mpiexec may
# belong to two different libraries.
mpi_tool() {
    command -v "$1.openmpi" || command -v "$1" || die "$1 is not on PATH: load or install an MPI"
}

# build_example NAME: compiles examples/NAME into build/examples/NAME.
build_example() {
    local compiler
    compiler=$(mpi_tool mpicc)
    mkdir -p build/examples
    "$compiler" -O2 -g "examples/$1"/*.c -o "build/examples/$1" -lm
}

# Lets Open MPI 4 and 5 start as root, as in a container, and with more ranks than cores.
relax_open_mpi() {
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    export OMPI_MCA_mpi_yield_when_idle=1
}

# show COMMAND...: prints the command as a user would type it, then runs it.
show() {
    printf '\n$ %s\n' "$*" >&2
    "$@"
}
