cmake_minimum_required(VERSION 3.18)
project(sonde VERSION 0.1.0 LANGUAGES C)

option(SONDE_WERROR "Treat compiler warnings as errors" OFF)
option(SONDE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(SONDE_FUZZ "Build the fuzz targets with libFuzzer; needs clang and SONDE_SANITIZE" OFF)
option(SONDE_TESTS "Build the unit tests" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(Targets)
include(Optional)
include(Registry)

find_package(PkgConfig REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET GLOBAL libzstd)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)
sonde_optional(DW libdw libdw-dev "function names and source lines")
sonde_optional(HWLOC hwloc libhwloc-dev "node topology")
sonde_optional(SERVER
  "libevent;libevent_openssl;libevent_pthreads;openssl;libsodium;munge;sqlite3;libcurl"
  "libevent-dev, libssl-dev, libsodium-dev, libmunge-dev, libsqlite3-dev and libcurl4-openssl-dev"
  "the server")

file(GLOB parts CONFIGURE_DEPENDS src/*/CMakeLists.txt)
foreach(part IN LISTS parts)
  get_filename_component(part_folder ${part} DIRECTORY)
  add_subdirectory(${part_folder})
endforeach()
sonde_write_optional_list()
sonde_find_opened(sonde sonde-agent sonde-top sonde-server)

add_subdirectory(packaging)

if(SONDE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
