# [NAME...] [--seconds N]: fuzz the readers with libFuzzer, under ASan and UBSan.
#
# A NAME is a folder of tests/fuzz/inputs; without one, each has a turn. The corpus, the logs and
# the inputs that fail stay in build/fuzz.

seconds=60 names=() failed=()
while (($#)); do
    case $1 in
    --seconds)
        [[ ${2-} =~ ^[1-9][0-9]*$ ]] || usage "--seconds takes a whole number above 0"
        seconds=$2
        shift
        ;;
    *)
        [[ -f tests/fuzz/fuzz_$1.c ]] ||
            usage "there is no target \"$1\"; choose from: $(cd tests/fuzz/inputs && echo *)"
        names+=("$1")
        ;;
    esac
    shift
done
((${#names[@]})) || mapfile -t names < <(ls tests/fuzz/inputs)

need_packages build test fuzz
need_node_modules
configure build/fuzz -DCMAKE_C_COMPILER=clang -DSONDE_SANITIZE=ON -DSONDE_FUZZ=ON
compile build/fuzz sonde-fuzz

# Some targets sync files, which is quick only in memory.
scratch=$(mktemp -d -p /dev/shm)
trap 'rm -rf "$scratch"' EXIT
out=$SONDE_ROOT/build/fuzz
for name in "${names[@]}"; do
    mkdir -p "$out/corpus/$name"
    if (cd tests && SONDE_INTERNAL_FUZZ=$name TMPDIR=$scratch UBSAN_OPTIONS=print_stacktrace=1 \
        "$out/tests/fuzz/sonde-fuzz" -max_total_time="$seconds" -timeout=60 -close_fd_mask=2 \
        -len_control=0 -artifact_prefix="$out/$name-" "$out/corpus/$name" \
        "$PWD/fuzz/inputs/$name") 2>"$out/$name.log"; then
        say "$name: $(grep '^Done' "$out/$name.log")"
    else
        grep -v '^#[0-9]\|^0x\|^Base64' "$out/$name.log" | cut -c1-200 | tail -n 40 >&2
        failed+=("$name")
    fi
done
((${#failed[@]} == 0)) || die "faults in: ${failed[*]}; the logs are in build/fuzz"
