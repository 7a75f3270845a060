# Environments from conda-forge. SONDE_INTERNAL_CONDA names their folder.

conda_prefix_of() {
    realpath -m "$(caller_path "${SONDE_INTERNAL_CONDA:-$SONDE_ROOT/build/conda}")/$1"
}

# need_conda_environment NAME FILE ARGUMENT...: creates it unless it holds FILE.
need_conda_environment() {
    local conda_prefix
    conda_prefix=$(conda_prefix_of "$1")
    [[ ! -e $conda_prefix/$2 ]] || return 0
    shift 2
    command -v micromamba >/dev/null ||
        die "micromamba is not on PATH. It is one program and needs no root: see Installation in" \
            "the Mamba manual, or run \"conda install -c conda-forge micromamba\""
    say "creating $conda_prefix with $*"
    micromamba create --yes --quiet --prefix "$conda_prefix" --override-channels \
        --channel conda-forge "$@"
}
