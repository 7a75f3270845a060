# For tests and benchmarks; not installed.
add_executable(sonde-synth ${CMAKE_CURRENT_LIST_DIR}/main.c)
target_link_libraries(sonde-synth PRIVATE sonde_synthetic sonde_command)
set_target_properties(sonde-synth PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools)
