# What every ./dev target can use: messages, finding scripts by name, and building.

# The distribution's interpreter is the one that sees the packages that apt installs.
PYTHON=${SONDE_INTERNAL_PYTHON:-/usr/bin/python3}
JOBS=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

say() {
    printf 'dev: %s\n' "$*" >&2
}

die() {
    say "$@"
    exit 1
}

usage() {
    say "$@"
    exit 2
}

# caller_path PATH: PATH as the user meant it, from the folder where ./dev was typed.
caller_path() {
    (cd "$CALLER_DIR" && realpath -m --relative-base="$SONDE_ROOT" -- "$1")
}

# list_scripts FOLDER: each script's name, with the first line of its opening comment.
list_scripts() {
    local script
    for script in "$1"/*.sh; do
        printf '  %-12s %s\n' "$(basename "$script" .sh)" \
            "$(sed -n '/^# /{s/^# //p;q}' "$script")"
    done
}

# run_script FOLDER NOUN NAME ARGUMENT...: runs FOLDER/NAME.sh in this shell, or lists the choices.
run_script() {
    local folder=$1 noun=$2 name=${3-}
    if [[ ! -f $folder/$name.sh ]]; then
        say "${name:+there is no $noun \"$name\"; }choose a $noun:"
        list_scripts "$folder" >&2
        exit 2
    fi
    shift 3
    # shellcheck source=/dev/null
    . "$folder/$name.sh"
}

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
    local output status=0
    output=$("$@" 2>&1) || status=$?
    ((status == 0)) || printf '%s\n' "$output" >&2
    return "$status"
}

# configure FOLDER CMAKE_OPTION...: a folder that is already configured keeps its generator.
configure() {
    local folder=$1 first_time=()
    shift
    if [[ ! -f $folder/CMakeCache.txt ]]; then
        first_time=("-DPython3_EXECUTABLE=$PYTHON")
        if command -v ninja >/dev/null; then first_time+=(-G Ninja); fi
        if command -v ccache >/dev/null; then first_time+=(-DCMAKE_C_COMPILER_LAUNCHER=ccache); fi
    fi
    cmake -S . -B "$folder" --log-level=STATUS "${first_time[@]}" "$@" |
        sed -n '/Building without/p' >&2
}

# compile FOLDER TARGET...
compile() {
    local folder=$1
    shift
    cmake --build "$folder" --parallel "$JOBS" --target "$@" >&2
}

# Installs the web page's locked dependencies, unless they are already there.
need_node_modules() {
    [[ -f web/package.json ]] || return 0
    command -v npm >/dev/null || install_packages nodejs npm
    command -v npm >/dev/null || return 0 # CMake then says that the pages are left out
    local stamp=web/node_modules/.package-lock.json
    if [[ ! -f $stamp || web/package-lock.json -nt $stamp ]]; then
        (cd web && npm ci --no-audit --no-fund >&2)
    fi
}

# build_sonde CMAKE_OPTION...: everything that users run, in build/. A release has its pages ready.
build_sonde() {
    need_packages build
    [[ -d web/dist ]] || need_node_modules
    configure build "$@"
    compile build all
}
