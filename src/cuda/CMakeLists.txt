# The module that the CUDA driver loads into CUDA programs. It needs no CUDA toolkit to build.
if(SONDE_SANITIZE)
  return()
endif()
add_library(sonde_cuda MODULE activity.c cupti.c module.c)
set_target_properties(sonde_cuda PROPERTIES OUTPUT_NAME sonde-cuda C_VISIBILITY_PRESET hidden)
target_link_libraries(sonde_cuda PRIVATE ${CMAKE_DL_LIBS} pthread)
target_link_options(sonde_cuda PRIVATE LINKER:--as-needed,-z,defs,-z,nodelete)
sonde_place(sonde_cuda lib/sonde)
