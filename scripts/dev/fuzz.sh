# [NAME...] [--seconds N] [--coverage]: fuzz the readers with libFuzzer, under ASan and UBSan.
#
# A NAME is one of tests/fuzz/parsers.txt; without one, each has a turn. The corpus, the logs and
# the inputs that fail stay in build/fuzz. --coverage only shows how far the corpus gets.

declare -A parsers=()
all=()
while read -r name patterns; do
    parsers[$name]=$patterns
    all+=("$name")
done < <(grep -v '^#' tests/fuzz/parsers.txt)

seconds=60 coverage=false names=() failed=()
while (($#)); do
    case $1 in
    --seconds)
        [[ ${2-} =~ ^[1-9][0-9]*$ ]] || usage "--seconds takes a whole number above 0"
        seconds=$2
        shift
        ;;
    --coverage) coverage=true ;;
    *)
        [[ -n $1 && -n ${parsers[$1]-} ]] || usage "there is no target \"$1\"; choose from: ${all[*]}"
        names+=("$1")
        ;;
    esac
    shift
done
((${#names[@]})) || names=("${all[@]}")

need_packages build test fuzz
need_node_modules
configure build/fuzz -DCMAKE_C_COMPILER=clang -DSONDE_SANITIZE=ON -DSONDE_FUZZ=ON
compile build/fuzz sonde-fuzz

# Some targets sync files, which is quick only in memory.
scratch=$(mktemp -d -p /dev/shm)
trap 'rm -rf "$scratch"' EXIT
out=$SONDE_ROOT/build/fuzz

# files_of NAME: its parsers, from the top of the tree.
files_of() {
    (cd src && eval "printf 'src/%s\n' ${parsers[$1]}")
}

# run_target NAME LIBFUZZER_OPTION...
run_target() {
    local name=$1
    shift
    mkdir -p "$out/corpus/$name"
    files_of "$name" | xargs grep -hv '^#include' | grep -o '"[^"]*"' |
        sed -n 's/^"\([^%\\]\{1,40\}\)"$/\1/p' | sort -u >"$out/$name.words"
    (cd tests && SONDE_INTERNAL_FUZZ=$name SONDE_INTERNAL_FUZZ_WORDS=$out/$name.words \
        TMPDIR=$scratch UBSAN_OPTIONS=print_stacktrace=1 "$out/tests/fuzz/sonde-fuzz" "$@" \
        -timeout=60 -close_fd_mask=2 -len_control=0 -print_funcs=0 -artifact_prefix="$out/$name-" \
        -entropic_scale_per_exec_time=1 \
        "$out/corpus/$name" "$PWD/fuzz/inputs/$name") 2>"$out/$name.log"
}

# show_coverage NAME: from lines such as "COVERED_FUNC: hits: 9 edges: 5/7 scan_word FILE:LINE".
show_coverage() {
    awk -v name="$1" 'NR == FNR { wanted[$0]; next }
        /^(UN)?COVERED_FUNC/ {
            file = $7; sub(/:[0-9]+$/, "", file); sub(/.*\/src\//, "src/", file)
            if (!(file in wanted)) next
            split($5, edges, "/"); reached += edges[1]; total += edges[2]
            if (!edges[1]) missed = missed " " $6
        }
        END { printf "%s: %d of %d edges; not entered:%s\n", name, reached, total, missed }' \
        <(files_of "$1") "$out/$1.log"
}

for name in "${names[@]}"; do
    if $coverage && run_target "$name" -runs=0 -print_coverage=1; then
        show_coverage "$name"
    elif ! $coverage && run_target "$name" -max_total_time="$seconds"; then
        say "$name: $(grep '^Done' "$out/$name.log")"
    else
        grep -v '^#[0-9]\|^0x\|^Base64' "$out/$name.log" | cut -c1-200 | tail -n 40 >&2
        failed+=("$name")
    fi
done
((${#failed[@]} == 0)) || die "faults in: ${failed[*]}; the logs are in build/fuzz"
