# Compute nodes may lack both libraries: Scotch is linked statically, and hwloc opened at run time.
option(SONDE_WITH_SCOTCH "Build with Scotch's help in placements, given libscotch-dev 7" ON)
find_path(SCOTCH_INCLUDE_DIR scotch.h PATH_SUFFIXES scotch)
find_library(SCOTCH_ARCHIVE libscotch.a PATH_SUFFIXES scotch scotch-int32)
find_package(Threads REQUIRED)
set(scotch_contexts "")
if(SONDE_WITH_SCOTCH AND SCOTCH_INCLUDE_DIR AND SCOTCH_ARCHIVE)
  file(STRINGS ${SCOTCH_INCLUDE_DIR}/scotch.h scotch_contexts REGEX SCOTCH_OPTIONNUMDETERMINISTIC)
endif()
sonde_record_optional(SCOTCH "${scotch_contexts}" "libscotch-dev 7" "Scotch's help in placements")
set(here ${CMAKE_CURRENT_LIST_DIR})
if(scotch_contexts)
  set_source_files_properties(${here}/partition/scotch.c PROPERTIES
    COMPILE_DEFINITIONS SONDE_HAVE_SCOTCH=1 COMPILE_OPTIONS "-isystem;${SCOTCH_INCLUDE_DIR}")
  target_link_libraries(sonde_analysis PUBLIC ${SCOTCH_ARCHIVE} Threads::Threads)
else()
  set_source_files_properties(${here}/partition/scotch.c PROPERTIES
    COMPILE_DEFINITIONS SONDE_HAVE_SCOTCH=0)
endif()
set_source_files_properties(${here}/topology.c PROPERTIES
  COMPILE_DEFINITIONS SONDE_HAVE_HWLOC=$<BOOL:${SONDE_HAVE_HWLOC}>
  INCLUDE_DIRECTORIES "${HWLOC_INCLUDE_DIRS}")
target_link_libraries(sonde_analysis PUBLIC ${CMAKE_DL_LIBS} m)
