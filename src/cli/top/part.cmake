# The screen of `sonde top` is an executable of its own, so that `sonde` needs no ncurses.
sonde_optional(NCURSES ncursesw libncurses-dev "the live screen of sonde top")
if(SONDE_HAVE_NCURSES)
  add_executable(sonde-top ${CMAKE_CURRENT_LIST_DIR}/main.c)
  sonde_place(sonde-top libexec/sonde)
  target_link_libraries(sonde-top PRIVATE sonde_command sonde_report optional_NCURSES)
endif()
