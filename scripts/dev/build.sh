# [CMAKE_OPTION...]: build Sonde into build/.
build_sonde "$@"
