sonde_library(sonde_base PkgConfig::JANSSON m)
sonde_include_all(all_settings.def settings/*.def)
