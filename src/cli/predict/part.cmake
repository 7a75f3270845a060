# The benchmarks of `sonde calibrate`, which the user's own compilers build.
foreach(source IN ITEMS network.c gpu.cu)
  configure_file(${PROJECT_SOURCE_DIR}/share/calibrate/${source}
                 ${PROJECT_BINARY_DIR}/share/sonde/calibrate/${source} COPYONLY)
  install(FILES ${PROJECT_SOURCE_DIR}/share/calibrate/${source} DESTINATION share/sonde/calibrate)
endforeach()
