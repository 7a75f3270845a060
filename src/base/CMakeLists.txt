find_package(Threads REQUIRED)
sonde_library(sonde_base PkgConfig::JANSSON Threads::Threads m)
sonde_include_all(all_settings.def settings/*.def)
