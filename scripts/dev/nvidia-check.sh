# check Sonde's declarations of NVML, CUPTI and NCCL against NVIDIA's headers. Needs no GPU.
#
# The headers of CUDA 12 and 13 come from conda-forge, into the folder that test-conda uses.

need_packages test
need_conda_environment nccl include/nccl.h --no-deps nccl
nccl=$(conda_prefix_of nccl)/include
for version in 12.9 13; do
    need_conda_environment "cuda$version" targets --no-deps "cuda-nvml-dev=$version" \
        "cuda-cupti-dev=$version" "cuda-cudart-dev_linux-64=$version" \
        "cuda-crt-dev_linux-64=$version" "cuda-cccl_linux-64=$version"
    say "CUDA $version"
    SONDE_INTERNAL_NVIDIA_INCLUDE=$(conda_prefix_of "cuda$version")/targets/x86_64-linux/include:$nccl \
        "$PYTHON" -m pytest -q tests/nvidia/check_headers.py
done
