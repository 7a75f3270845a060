if(NOT SONDE_HAVE_SERVER)
  return()
endif()

find_package(Threads REQUIRED)
sonde_library(sonde_server sonde_store sonde_report optional_SERVER Threads::Threads)
sonde_registry(sonde_server server_routes "struct routes" routes_*.c)
sonde_registry(sonde_server server_chores "struct chore" chore_*.c)
sonde_registry(sonde_server alert_rules "struct alert_rule" alert_*.c)
sonde_web_bundle(sonde_server server)

# The API's description, which the server gives out.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS openapi.yaml)
file(READ openapi.yaml description HEX)
string(REGEX REPLACE "(..)" "0x\\1," description "${description}")
file(CONFIGURE OUTPUT ${SONDE_GENERATED}/openapi.c
     CONTENT "const unsigned char server_openapi[] = {${description}0};\n")
target_sources(sonde_server PRIVATE ${SONDE_GENERATED}/openapi.c)

file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/cli/serve/*.c)
add_executable(sonde-server ${sources})
sonde_place(sonde-server libexec/sonde)
target_link_libraries(sonde-server PRIVATE sonde_command sonde_server)
