# The screen of `sonde top` is an executable of its own, so that `sonde` needs no ncurses.
set(screen ${CMAKE_CURRENT_LIST_DIR}/main.c)
get_target_property(sources sonde SOURCES)
list(REMOVE_ITEM sources ${screen})
set_target_properties(sonde PROPERTIES SOURCES "${sources}")

sonde_optional(NCURSES ncursesw libncurses-dev "the live screen of sonde top")
if(SONDE_HAVE_NCURSES)
  add_executable(sonde-top ${screen})
  sonde_place(sonde-top libexec/sonde)
  target_link_libraries(sonde-top PRIVATE sonde_command sonde_report optional_NCURSES)
endif()
