# The checks that look at one file at a time.

c_files=() c_sources=() shell_files=() python_files=() typed_files=() web_files=()

# sort_files PATH...: fills the lists above with the files at or below the paths that exist.
sort_files() {
    local file
    while IFS= read -r -d '' file; do
        file=${file#./}
        case $(language_of "$file") in
        c)
            c_files+=("$file")
            [[ $file != *.c ]] || c_sources+=("$file")
            ;;
        python)
            python_files+=("$file")
            [[ $file == tests/* ]] || typed_files+=("$file")
            ;;
        shell) shell_files+=("$file") ;;
        web) web_files+=("$file") ;;
        esac
    done < <(find "$@" \( -name node_modules -o -name __pycache__ -o -name '.?*_cache' \
        -o -name .git -o -path ./build -o -path web/dist \) -prune -o -type f -print0 \
        2>/dev/null | sort -zu)
}

language_of() {
    case $1 in
    *.c | *.h | *.cpp | *.cu) echo c ;;
    *.py) echo python ;;
    *.sh) echo shell ;;
    web/*) echo web ;;
    *) sed -nE '1{s/^#!.*python.*/python/p; s/^#!.*[\/ ](ba)?sh\b.*/shell/p}; q' "$1" ;;
    esac
}

lint_format() {
    ((${#c_files[@]})) || return 0
    clang-format --dry-run --Werror --ferror-limit=3 "${c_files[@]}" && return
    say "clang-format -i FILE... mends the format"
    return 1
}

lint_shell() {
    ((${#shell_files[@]})) || return 0
    shellcheck "${shell_files[@]}"
}

lint_flake8() {
    ((${#python_files[@]})) || return 0
    "$PYTHON" -m flake8 "${python_files[@]}"
}

# One run a folder, since scripts in different folders may share a name.
lint_mypy() {
    local file folder together status=0
    while read -r folder; do
        together=()
        for file in "${typed_files[@]}"; do
            [[ $(dirname "$file") != "$folder" ]] || together+=("$file")
        done
        "$PYTHON" -m mypy --config-file setup.cfg "${together[@]}" || status=1
    done < <(for file in "${typed_files[@]}"; do dirname "$file"; done | sort -u)
    return "$status"
}

lint_web() {
    [[ ${#web_files[@]} != 0 && -f web/package.json ]] || return 0
    need_node_modules && (cd web && npm run --silent lint)
}

# lint_tidy BUILD_FOLDER: the folder's compilation database gives each file's flags.
lint_tidy() {
    ((${#c_sources[@]})) || return 0
    local file
    for file in "${c_sources[@]}"; do
        [[ $file == src/* || $file == tests/unit/* ]] || continue
        if ! grep -qsF "/$file\"" "$1/compile_commands.json"; then
            quietly configure "$1" || return
            break
        fi
    done
    printf '%s\0' "${c_sources[@]}" | xargs -0 -n 1 -P "$JOBS" scripts/lint/tidy "$1"
}
