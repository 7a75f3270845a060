# The probe links libc only, and exports only what it marks with PROBE_EXPORT.
if(SONDE_SANITIZE)
  return() # it is loaded into programs that have no sanitizer runtime
endif()

set(wrappers ${SONDE_GENERATED}/mpi_wrappers.c ${SONDE_GENERATED}/mpi_functions.h)
set(tables ${CMAKE_CURRENT_SOURCE_DIR}/mpi/calls.txt ${CMAKE_CURRENT_SOURCE_DIR}/gpu/nccl_calls.txt)
add_custom_command(OUTPUT ${wrappers}
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/mpi/generate.py ${wrappers} ${tables}
  DEPENDS mpi/generate.py ${tables})
add_custom_target(probe-wrappers DEPENDS ${wrappers})

file(GLOB sources CONFIGURE_DEPENDS */*.c)
add_library(sonde_probe SHARED ${sources} ${wrappers} ../base/launch.c ../record/channel.c)
add_dependencies(sonde_probe probe-wrappers)
set_target_properties(sonde_probe PROPERTIES OUTPUT_NAME sonde C_VISIBILITY_PRESET hidden)
target_compile_options(sonde_probe PRIVATE -U_FORTIFY_SOURCE -fno-plt -fno-stack-protector
                       -fasynchronous-unwind-tables -ftls-model=initial-exec
                       -fno-tree-slp-vectorize) # gathering counters into vectors costs more than it saves
set_source_files_properties(${wrappers} PROPERTIES COMPILE_OPTIONS -g1) # halves the time to compile
target_link_libraries(sonde_probe PRIVATE ${CMAKE_DL_LIBS} pthread)
target_link_options(sonde_probe PRIVATE -static-libgcc
                    LINKER:--as-needed,-z,defs,-z,now,-z,nodelete,--exclude-libs,ALL)
sonde_place(sonde_probe lib/sonde)

file(GLOB parts CONFIGURE_DEPENDS */part.cmake)
foreach(part IN LISTS parts)
  include(${part})
endforeach()
