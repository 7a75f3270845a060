# What programs include to mark regions, in the build tree as in the installed one.
foreach(file sonde.h sonde.f90)
  configure_file(${PROJECT_SOURCE_DIR}/include/${file} ${PROJECT_BINARY_DIR}/include/${file} COPYONLY)
  install(FILES ${PROJECT_SOURCE_DIR}/include/${file} DESTINATION include)
endforeach()
