# make the release tarball of the last commit in build/. It builds with no Node.js and no network.

build_sonde
name=sonde-$(build/bin/sonde --version | cut -d' ' -f2)
staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT

git diff --quiet HEAD -- web || die "web/ has changes that are not committed"
git archive --prefix="$name/" HEAD | tar -x -C "$staging"
cp -r build/generated/web "$staging/$name/web/dist"
tar -czf "build/$name.tar.gz" -C "$staging" --owner=0 --group=0 --sort=name "$name"
echo "build/$name.tar.gz"
