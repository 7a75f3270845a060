# [FILE...]: check format, warnings and types; without files, also layers and the aarch64 build.
. scripts/lint/files.sh
. scripts/lint/tree.sh

failed=()

# check NAME COMMAND...: a failure is remembered, so that one run shows every fault.
check() {
    local name=$1 start=$SECONDS
    shift
    "$@" || failed+=("$name")
    [[ $whole_tree == no ]] || say "$name took $((SECONDS - start)) s"
}

need_packages build lint
if (($#)); then
    whole_tree=no database=build paths=()
    for path; do
        paths+=("$(caller_path "$path")")
        [[ -e ${paths[-1]} ]] || die "$path does not exist"
    done
    sort_files "${paths[@]}"
else
    whole_tree=yes database=build/lint
    sort_files dev .ci bench docs examples include packaging scripts src tests web cmake
    need_node_modules
    check compiler lint_compiler "$database"
    check layers "$PYTHON" scripts/lint/layers.py src
    check aarch64 lint_aarch64 build/aarch64
fi
check clang-format lint_format
check shellcheck lint_shell
check flake8 lint_flake8
check mypy lint_mypy
check web lint_web
check clang-tidy lint_tidy "$database"

((${#failed[@]} == 0)) || die "lint failed: ${failed[*]}"
say "lint passed"
