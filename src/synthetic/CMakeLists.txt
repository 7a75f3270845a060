# For tests and benchmarks; not installed.
sonde_library(sonde_synthetic sonde_record)
add_executable(sonde-synth main.c)
target_link_libraries(sonde-synth PRIVATE sonde_synthetic sonde_command)
set_target_properties(sonde-synth PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools)
