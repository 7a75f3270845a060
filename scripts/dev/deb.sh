# make a Debian package in build/.

need_packages deb
build_sonde
rm -f build/sonde_*.deb
(cd build && cpack >&2)
ls build/sonde_*.deb
