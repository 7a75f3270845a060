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

# Call it once, after every part has looked for its libraries.
function(sonde_write_optional_list)
  get_property(rows GLOBAL PROPERTY SONDE_OPTIONAL_ROWS)
  file(CONFIGURE OUTPUT ${SONDE_GENERATED}/optional_libraries.def CONTENT "${rows}" @ONLY)
endfunction()
