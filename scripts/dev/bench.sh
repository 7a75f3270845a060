# [NAME] [--peer LIBRARY] [--quick] [--check]: time Sonde against its goals; NAME is bench/NAME.py.

benchmarks=(bench/*.py)
if [[ ${1-} == --list ]]; then
    for benchmark in "${benchmarks[@]}"; do
        printf '  %-12s %s\n' "$(basename "$benchmark" .py)" \
            "$(sed -n '1{s/"""//g;p}' "$benchmark")"
    done
    exit
elif [[ ${1--} != -* ]]; then
    [[ -f bench/$1.py ]] || usage "there is no benchmark \"$1\"; ./dev bench --list names them"
    benchmarks=("bench/$1.py")
    shift
fi

need_packages build bench
need_node_modules
build_sonde

# Paths among the arguments are the caller's.
cd "$CALLER_DIR" || exit
failed=()
for benchmark in "${benchmarks[@]}"; do
    "$PYTHON" "$SONDE_ROOT/$benchmark" "$@" || failed+=("$(basename "$benchmark" .py)")
done
((${#failed[@]} == 0)) || die "benchmarks failed: ${failed[*]}"
