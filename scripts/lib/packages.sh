# Installs the Debian or Ubuntu packages that a ./dev target lacks.

# need_packages PURPOSE...: the lists packaging/debian-packages/PURPOSE.txt and PURPOSE-*.txt.
need_packages() {
    local purpose list wanted=()
    for purpose; do
        for list in packaging/debian-packages/"$purpose"{,-*}.txt; do
            [[ -f $list ]] || continue
            mapfile -t -O "${#wanted[@]}" wanted < <(awk '{ sub(/#.*/, "") } NF' "$list")
        done
    done
    install_packages "${wanted[@]}"
}

# install_packages ENTRY...: an entry is a package, or alternatives as in "new-name | old-name".
install_packages() {
    if ! command -v apt-get >/dev/null; then
        say "without apt nothing is installed for you; packaging/debian-packages lists what is needed"
        return 0
    fi
    local entry missing=() chosen=()
    mapfile -t missing < <(missing_entries "$@")
    ((${#missing[@]})) || return 0

    say "installing ${missing[*]}"
    if ((EUID != 0)) && ! command -v sudo >/dev/null; then
        die "that takes root or sudo; ask an administrator to install these packages"
    fi
    as_root apt-get -qq update >&2 || say "apt-get update failed; trying the lists at hand"
    for entry in "${missing[@]}"; do
        chosen+=("$(first_available "$entry")")
    done
    as_root scripts/apt-install "${chosen[@]}" >&2 || die "could not install ${chosen[*]}"
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo --preserve-env=http_proxy,https_proxy "$@"; fi
}

# Prints the entries that no installed package is or provides.
missing_entries() {
    local entry name names installed
    installed=" $(dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides}\n' |
        sed -n 's/^installed //p' | tr ',\n' '  ') "
    for entry; do
        read -ra names <<<"${entry//|/ }"
        for name in "${names[@]}"; do
            [[ $installed != *" $name "* ]] || continue 2
        done
        echo "$entry"
    done
}

# Prints the entry's first alternative that apt has, else its first, for apt to complain about.
first_available() {
    local name names
    read -ra names <<<"${1//|/ }"
    if ((${#names[@]} > 1)); then
        for name in "${names[@]}"; do
            if [[ $(LC_ALL=C apt-cache policy "$name") == *"Candidate: "[0-9]* ]]; then
                echo "$name"
                return
            fi
        done
    fi
    echo "${names[0]}"
}
