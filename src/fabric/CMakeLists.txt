# Only poller/ needs the InfiniBand libraries, and it is an executable of its own.
sonde_library(sonde_fabric sonde_profile)
file(GLOB poller CONFIGURE_DEPENDS poller/*.c)
get_target_property(sources sonde_fabric SOURCES)
list(REMOVE_ITEM sources ${poller})
set_target_properties(sonde_fabric PROPERTIES SOURCES "${sources}")

sonde_optional(INFINIBAND "libibnetdisc;libibmad;libibumad"
               "libibnetdisc-dev, libibmad-dev and libibumad-dev" "queries to an InfiniBand fabric")
if(SONDE_HAVE_INFINIBAND)
  add_executable(sonde-fabric ${poller})
  target_link_libraries(sonde-fabric PRIVATE sonde_fabric optional_INFINIBAND)
  sonde_place(sonde-fabric libexec/sonde)
endif()
