# The checks that need the whole tree.

# lint_compiler BUILD_FOLDER
lint_compiler() {
    configure "$1" -DSONDE_WERROR=ON && quietly compile "$1" all
}

# lint_aarch64 BUILD_FOLDER: the probe needs only libc, so it is built and linked. The rest would
# need aarch64 builds of its libraries, so it is only parsed, against this machine's headers.
lint_aarch64() {
    configure "$1" -DSONDE_WERROR=ON -DSONDE_TESTS=OFF -DCMAKE_SYSTEM_NAME=Linux \
        -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc \
        "-DPKG_CONFIG_EXECUTABLE=$(command -v pkg-config)" &&
        quietly compile "$1" sonde_probe &&
        "$PYTHON" scripts/lint/parse_unbuilt.py "$1" -idirafter "/usr/include/$(gcc -dumpmachine)"
}
