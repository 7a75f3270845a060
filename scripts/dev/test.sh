# [--only unit|sanitize|e2e] [WORD|FILE...] [-- PYTEST_OPTION...]: build and run the tests.
#
# A WORD keeps the tests whose names contain it. A FILE is tests/unit/test_*.c, or
# tests/e2e/test_*.py with or without ::NAME.

stages=" unit sanitize e2e " words=() unit_patterns=() e2e_files=()
while (($#)); do
    case $1 in
    --only)
        [[ ${2-} =~ ^(unit|sanitize|e2e)$ ]] || usage "--only takes unit, sanitize or e2e"
        stages=" $2 "
        shift
        ;;
    --) shift && break ;;
    -*) usage "unknown option $1; pytest's options go after --" ;;
    *.c) unit_patterns+=("^$(basename "$1" .c)\$") ;;
    *.py | *.py::*) e2e_files+=("$(caller_path "${1%%.py*}").py${1#*.py}") ;;
    *) words+=("$1") unit_patterns+=("$1") ;;
    esac
    shift
done
filters=$((${#unit_patterns[@]} + ${#e2e_files[@]}))
passed=() failed=()

# record STAGE STATUS
record() {
    if (($2 == 0)); then passed+=("$1"); else failed+=("$1"); fi
}

# run_unit_tests STAGE BUILD_FOLDER CMAKE_OPTION...
run_unit_tests() {
    local stage=$1 folder=$2 pattern targets status=0
    shift 2
    [[ $stages == *" $stage "* ]] && ((filters == 0 || ${#unit_patterns[@]})) || return 0
    pattern=$(IFS='|' && echo "${unit_patterns[*]:-.}")
    configure "$folder" -DSONDE_TESTS=ON "$@"
    mapfile -t targets < <(cd "$folder" && ctest -N -R "$pattern" | sed -n 's/^ *Test *#.*: //p')
    if ((${#targets[@]} == 0)); then
        ((filters)) || die "no unit test was configured: cmocka is missing"
        return 0
    fi
    ((filters)) || targets=(unit-tests)
    compile "$folder" "${targets[@]}"
    (cd "$folder" && ctest --output-on-failure --timeout 300 -j "$JOBS" -R "$pattern") || status=$?
    record "$stage" "$status"
}

# run_e2e_tests PYTEST_OPTION...
run_e2e_tests() {
    local word expression="" status=0 nothing_collected=5
    [[ $stages == *" e2e "* ]] && ((filters == 0 || ${#words[@]} + ${#e2e_files[@]})) || return 0
    for word in "${words[@]}"; do
        expression+="${expression:+ or }$word"
    done
    "$PYTHON" -m pytest -k "$expression" "${e2e_files[@]:-tests/e2e}" "$@" || status=$?
    ((filters && status == nothing_collected)) || record e2e "$status"
}

need_packages build test
need_node_modules
build_sonde
run_unit_tests unit build
UBSAN_OPTIONS=${UBSAN_OPTIONS:-print_stacktrace=1} \
    run_unit_tests sanitize build/sanitize -DSONDE_SANITIZE=ON
run_e2e_tests "$@"

((${#failed[@]} == 0)) || die "tests failed: ${failed[*]}"
((${#passed[@]})) || die "no test matches"
say "tests passed: ${passed[*]}"
