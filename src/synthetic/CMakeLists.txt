# For tests and benchmarks; not installed.
sonde_library(sonde_synthetic sonde_record)
