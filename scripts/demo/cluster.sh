# Serve the pages for real MPI jobs on several hosts and a simulated InfiniBand fabric, until Ctrl-C.
(($# == 0)) || usage "the cluster demo takes no arguments"
need_packages build demo cluster
build_sonde
build_example shift
relax_open_mpi
exec "$PYTHON" -B scripts/demo/cluster.py build/examples/shift
