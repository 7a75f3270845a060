# Each unit/test_*.c is one cmocka program, linked against every library of the project.
pkg_check_modules(CMOCKA QUIET IMPORTED_TARGET cmocka)
if(NOT CMOCKA_FOUND)
  message(STATUS "Building without unit tests: install libcmocka-dev to have them")
  return()
endif()

get_property(libraries GLOBAL PROPERTY SONDE_LIBRARIES)
add_custom_target(unit-tests)
file(GLOB sources CONFIGURE_DEPENDS unit/test_*.c)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE ${libraries} PkgConfig::CMOCKA)
  add_dependencies(unit-tests ${name})
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()

add_subdirectory(fuzz)
