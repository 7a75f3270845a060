# Running one `struct command`, shared with the executables in libexec.
set(dispatch ${CMAKE_CURRENT_SOURCE_DIR}/command.c ${CMAKE_CURRENT_SOURCE_DIR}/help.c
             ${CMAKE_CURRENT_SOURCE_DIR}/terminal.c)
add_library(sonde_command STATIC ${dispatch})
target_link_libraries(sonde_command PUBLIC sonde_base)

# A subfolder with a main.c is an executable of its own, which its part.cmake builds.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
file(GLOB mains CONFIGURE_DEPENDS */main.c)
foreach(main IN LISTS mains)
  get_filename_component(folder ${main} DIRECTORY)
  file(GLOB_RECURSE own ${folder}/*.c)
  list(REMOVE_ITEM sources ${own})
endforeach()
list(REMOVE_ITEM sources ${dispatch})
add_executable(sonde ${sources})
sonde_place(sonde bin)
sonde_registry(sonde commands "struct command" cmd_*.c)
target_link_libraries(sonde PRIVATE sonde_command)
foreach(library IN ITEMS sonde_report sonde_analysis sonde_profile sonde_scheduler sonde_client sonde_record)
  target_link_libraries(sonde PRIVATE $<TARGET_NAME_IF_EXISTS:${library}>)
endforeach()

# A subcommand that needs more adds it to the target `sonde` in its own folder's part.cmake.
file(GLOB parts CONFIGURE_DEPENDS */part.cmake)
foreach(part IN LISTS parts)
  include(${part})
endforeach()
