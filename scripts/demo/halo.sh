# [HALO_OPTION...]: record a 3-D halo solver in which one rank is slow, and print its report.
need_packages build demo
build_sonde
build_example halo
relax_open_mpi
launcher=$(mpi_tool mpiexec)

# Ranks that shared a core would wait for the core, and hide the wait for the slow rank.
cores=$(nproc)
ranks=$((cores >= 8 ? 8 : cores >= 4 ? 4 : 2))

run=build/demo/halo
mkdir -p build/demo
rm -rf "$run"
show build/bin/sonde run -o "$run" -- "${launcher##*/}" -n "$ranks" \
    build/examples/halo --size 128 --steps 500 --imbalance 60 "$@"
show build/bin/sonde report "$run"
echo >&2
say "unless told otherwise, rank 1 was given 60% more work. The run is kept in $run"
