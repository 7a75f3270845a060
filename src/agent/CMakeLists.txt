find_package(Threads REQUIRED)
sonde_library(sonde_agent sonde_client sonde_fabric optional_DW optional_HWLOC Threads::Threads ${CMAKE_DL_LIBS})
sonde_registry(sonde_agent agent_sources "struct source" source_*.c)
sonde_registry(sonde_agent agent_sinks "struct sink" sink_*.c)

add_executable(sonde-agent main.c)
target_link_libraries(sonde-agent PRIVATE sonde_agent)
sonde_place(sonde-agent libexec/sonde)
