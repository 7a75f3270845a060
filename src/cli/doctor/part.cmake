sonde_registry(sonde doctor_checks "struct check" check_*.c)
target_link_libraries(sonde PRIVATE ${CMAKE_DL_LIBS})
