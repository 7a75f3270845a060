# The fuzz targets. test_fuzz_inputs replays their inputs; with SONDE_FUZZ, sonde-fuzz mutates them.
file(GLOB sources CONFIGURE_DEPENDS fuzz_*.c)
# The probe is no library to link to, so its readers are compiled again.
set(probe launcher/amend.c launcher/options.c launcher/orte.c io/paths.c)
list(TRANSFORM probe PREPEND ${PROJECT_SOURCE_DIR}/src/probe/)
add_library(fuzz_targets OBJECT EXCLUDE_FROM_ALL harness.c row_text.c server_fixture.c ${sources}
            ${probe})
sonde_registry(fuzz_targets fuzz_targets "struct fuzz_target" fuzz_*.c)
target_link_libraries(fuzz_targets PUBLIC ${libraries} sonde_command optional_DW optional_SERVER)

# Every kind of table that record/ defines.
file(GLOB definitions CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/record/rows*.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${definitions})
set(kinds "")
foreach(definition IN LISTS definitions)
  file(STRINGS ${definition} lines REGEX "^const struct table_kind ")
  string(REGEX MATCHALL "table_kind [a-z_0-9]+" found "${lines}")
  list(TRANSFORM found REPLACE "table_kind (.+)" "KIND(\\1)\n")
  string(APPEND kinds ${found})
endforeach()
file(CONFIGURE OUTPUT ${SONDE_GENERATED}/table_kinds.def CONTENT "${kinds}")

# The subcommands run in the same process, so that their coverage guides the fuzzer.
function(fuzz_executable name source)
  add_executable(${name} EXCLUDE_FROM_ALL ${source}
                 "$<FILTER:$<TARGET_OBJECTS:sonde>,EXCLUDE,/main\\.c\\.o$>")
  target_link_libraries(${name} PRIVATE fuzz_targets)
endfunction()

fuzz_executable(test_fuzz_inputs replay.c)
add_dependencies(unit-tests test_fuzz_inputs)
add_test(NAME test_fuzz_inputs COMMAND test_fuzz_inputs
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests)

fuzz_executable(sonde-fuzz engine.c)
target_link_options(sonde-fuzz PRIVATE -fsanitize=fuzzer)
