# Installs the manual pages and the completion that `sonde` prints. Needs `sonde` and `staging`.

function(install_output folder name)
  file(MAKE_DIRECTORY ${staging})
  execute_process(COMMAND ${sonde} help ${ARGN} OUTPUT_FILE ${staging}/${name} RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "${sonde} could not write ${name}")
  endif()
  file(INSTALL ${staging}/${name} DESTINATION "${CMAKE_INSTALL_PREFIX}/share/${folder}")
endfunction()

install_output(bash-completion/completions sonde --completion)
install_output(man/man1 sonde.1 --man)
file(STRINGS ${staging}/sonde.1 lines REGEX "^\\.BR sonde-")
foreach(line IN LISTS lines)
  string(REGEX REPLACE "^\\.BR sonde-([^ ]+) .*" "\\1" name "${line}")
  install_output(man/man1 sonde-${name}.1 --man ${name})
endforeach()
