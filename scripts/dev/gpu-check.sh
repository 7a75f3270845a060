# on a machine with an NVIDIA GPU, compare what Sonde records with CUDA's own figures.
#
# It installs nothing and needs neither a network nor MPI: only nvcc, and either a build of Sonde or
# the libraries to make one.

nvidia-smi -L >/dev/null 2>&1 || die "no NVIDIA GPU: nvidia-smi is missing or lists none"
nvcc=$(PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin command -v nvcc) ||
    die "nvcc is not on PATH: load the CUDA module, or set CUDA_HOME"
if ! build/bin/sonde --version >/dev/null 2>&1; then
    configure build
    compile build all
fi
"$nvcc" -O2 -arch=native -o build/gpu-workload scripts/gpu-check/workload.cu
NVCC="$nvcc -arch=native" exec python3 scripts/gpu-check/check.py build/bin/sonde build/gpu-workload
