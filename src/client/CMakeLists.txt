# libcurl and libmunge are opened at run time, so only their headers are used here.
sonde_optional(SENDING libcurl libcurl4-openssl-dev "sending to a server")
sonde_optional(SENDING_MUNGE munge libmunge-dev "MUNGE credentials for senders")
find_package(Threads REQUIRED)
sonde_library(sonde_client sonde_record Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(sonde_client PRIVATE ${SENDING_INCLUDE_DIRS}
                           ${SENDING_MUNGE_INCLUDE_DIRS})
target_compile_definitions(sonde_client PRIVATE
  $<TARGET_PROPERTY:optional_SENDING,INTERFACE_COMPILE_DEFINITIONS>
  $<TARGET_PROPERTY:optional_SENDING_MUNGE,INTERFACE_COMPILE_DEFINITIONS>)
