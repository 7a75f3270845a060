# Libraries that the build can do without, and the list of them that `sonde doctor` prints.

# sonde_record_optional(NAME FOUND PACKAGES FEATURE): sets SONDE_HAVE_NAME, and says what is missing.
function(sonde_record_optional name found packages feature)
  set(have 0)
  if(found)
    set(have 1)
  else()
    message(STATUS "Building without ${feature}: needs ${packages}")
  endif()
  set(SONDE_HAVE_${name} ${have} CACHE INTERNAL "")
  set_property(GLOBAL APPEND_STRING PROPERTY SONDE_OPTIONAL_ROWS
               "{\"${feature}\", \"${packages}\", ${have}},\n")
endfunction()

# sonde_optional(NAME MODULES PACKAGES FEATURE): looks for pkg-config modules. Linking to
# optional_NAME gives the libraries, if found, and SONDE_HAVE_NAME as 1 or 0. -DSONDE_WITH_NAME=OFF
# builds without them.
function(sonde_optional name modules packages feature)
  option(SONDE_WITH_${name} "Build with ${feature}, given ${packages}" ON)
  add_library(optional_${name} INTERFACE)
  set(found OFF)
  if(SONDE_WITH_${name})
    pkg_check_modules(${name} QUIET IMPORTED_TARGET GLOBAL ${modules})
    set(found "${${name}_FOUND}")
  endif()
  if(found)
    target_link_libraries(optional_${name} INTERFACE PkgConfig::${name})
  endif()
  sonde_record_optional(${name} "${found}" "${packages}" "${feature}")
  target_compile_definitions(optional_${name} INTERFACE SONDE_HAVE_${name}=${SONDE_HAVE_${name}})
endfunction()

# sonde_find_opened(TARGET...): CMake's CMAKE_INSTALL_RPATH_USE_LINK_PATH knows only the libraries that
# are linked. This adds the folders of those that the targets open at run time.
function(sonde_find_opened)
  set(folders ${HWLOC_LIBRARY_DIRS} ${SENDING_LIBRARY_DIRS} ${SENDING_MUNGE_LIBRARY_DIRS})
  list(REMOVE_ITEM folders "" ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES})
  foreach(target IN LISTS ARGN)
    if(folders AND TARGET ${target})
      set_property(TARGET ${target} APPEND PROPERTY BUILD_RPATH ${folders})
      if(CMAKE_INSTALL_RPATH_USE_LINK_PATH)
        set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH ${folders})
      endif()
    endif()
  endforeach()
endfunction()

# Call it once, after every part has looked for its libraries.
function(sonde_write_optional_list)
  get_property(rows GLOBAL PROPERTY SONDE_OPTIONAL_ROWS)
  file(CONFIGURE OUTPUT ${SONDE_GENERATED}/optional_libraries.def CONTENT "${rows}" @ONLY)
endfunction()
