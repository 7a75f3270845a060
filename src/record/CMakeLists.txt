sonde_library(sonde_record sonde_base PkgConfig::ZSTD)
