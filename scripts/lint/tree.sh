# The checks that need the whole tree.

# lint_compiler BUILD_FOLDER
lint_compiler() {
    configure "$1" -DSONDE_WERROR=ON && quietly compile "$1" all
}
