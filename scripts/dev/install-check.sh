# [tarball|deb|clone...]: install the last commit in each way, and record a job with the result.
#
# Each happens outside the checkout and as an ordinary user: root hands over to "nobody". The
# tarball is built without Node.js and without a network. Nothing is installed on the system.

ways=("$@")
(($#)) || ways=(tarball deb clone)
for way in "${ways[@]}"; do
    [[ $way =~ ^(tarball|deb|clone)$ ]] || usage "choose from tarball, deb and clone, not \"$way\""
done

need_packages build demo deb
. scripts/lib/examples.sh
relax_open_mpi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
user=()
((EUID)) || user=(setpriv --reuid=65534 --regid=65534 --clear-groups)

# as_user COMMAND...: in the home folder, which holds all that the user can write.
as_user() {
    ((EUID)) || chown -R 65534:65534 "$work"
    (cd "$work" && quietly "${user[@]}" env HOME="$work" "$@")
}

# The user's own namespaces, with no network at all.
offline() {
    as_user unshare --map-current-user --net "$@"
}

# Prints a folder that has every program on PATH but those of Node.js.
path_without_node() {
    local folder folders
    mkdir "$work/programs"
    IFS=: read -ra folders <<<"$PATH"
    for folder in "${folders[@]}"; do
        [[ ! -d $folder ]] || cp -sn "$folder"/* "$work/programs" 2>/dev/null || true
    done
    rm -f "$work/programs"/{node,nodejs,npm,npx}
    echo "$work/programs"
}

# record_with PREFIX
record_with() {
    local sonde=$1/bin/sonde
    rm -rf "$work/run"
    as_user "$sonde" run -o run -- "$(mpi_tool mpiexec)" -n 2 ./halo --size 16 --steps 20
    as_user "$sonde" report run --format json -o report.json
    as_user "$sonde" report run --format html -o report.html
    as_user "$sonde" place run --per-node 1
    "$PYTHON" -c 'import json, sys
report = json.load(sys.stdin)
sys.exit(not (report["ranks"] == 2 and report["complete"] and report["mpi"]["calls"]))' \
        <"$work/report.json" || die "$sonde did not record the job"
}

check_tarball() {
    local tarball programs
    tarball=$(./dev dist)
    programs=$(path_without_node)
    mkdir "$work/release"
    tar -x -f "$tarball" -C "$work/release" --strip-components=1
    offline env PATH="$programs" cmake -S release -B release/build -DSONDE_NODE=OFF
    offline env PATH="$programs" cmake --build release/build --parallel "$JOBS"
    offline env PATH="$programs" cmake --install release/build --prefix first
    rm -rf "$work/release"
    mv "$work/first" "$work/moved"
    record_with "$work/moved"
}

# The package is of the working tree. apt only says whether it could install it.
check_deb() {
    local package
    package=$(./dev deb)
    quietly apt-get --simulate install "./$package"
    dpkg-deb --extract "$package" "$work/unpacked"
    record_with "$work/unpacked/usr"
}

check_clone() {
    git init --quiet --bare "$work/sonde.git"
    git push --quiet "$work/sonde.git" HEAD:refs/heads/checked
    as_user git clone --branch checked "file://$work/sonde.git" clone
    as_user clone/dev build
    as_user cmake --install clone/build --prefix local
    rm -rf "$work/clone"
    record_with "$work/local"
}

build_example halo
cp build/examples/halo "$work"
for way in "${ways[@]}"; do
    "check_$way"
    say "$way: installed, and recorded a job"
done
