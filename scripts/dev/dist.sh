# make the release tarball of the last commit in build/. It builds with no Node.js and no network.

git rev-parse --quiet --verify HEAD:./dev >/dev/null || die "a release is made from a git checkout"
git diff --quiet HEAD || say "changes that are not committed are left out"
need_node_modules

name=sonde-$(git show HEAD:./CMakeLists.txt | sed -n 's/^project(sonde VERSION \([^ ]*\).*/\1/p')
staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT
git archive --prefix="$name/" HEAD | tar -x -C "$staging"

web=$staging/$name/web
ln -s "$SONDE_ROOT/web/node_modules" "$web/node_modules"
node "$web/tools/bundle.mjs" "$web/dist"
rm "$web/node_modules"

# One commit always gives the same bytes.
mkdir -p build
tar -c -C "$staging" --owner=0 --group=0 --numeric-owner --mode=go=rX --sort=name \
    --mtime="@$(git log -1 --format=%ct)" "$name" | gzip -n >"build/$name.tar.gz"
echo "build/$name.tar.gz"
