# What an installation holds beside the programs, and the Debian package.

install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ DESTINATION share/doc/sonde/docs)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/LICENSE
        DESTINATION share/doc/sonde)
install(FILES modulefile DESTINATION share/modulefiles/sonde RENAME ${PROJECT_VERSION})
install(DIRECTORY systemd/ DESTINATION lib/systemd/system FILES_MATCHING PATTERN *.service)
install(DIRECTORY systemd/ DESTINATION share/doc/sonde/examples FILES_MATCHING PATTERN *.conf)
install(FILES grafana.json DESTINATION share/sonde)

# The command writes its own manual pages and completion, so a cross build goes without.
if(NOT CMAKE_CROSSCOMPILING)
  install(CODE "set(sonde \"$<TARGET_FILE:sonde>\")
                set(staging \"${CMAKE_CURRENT_BINARY_DIR}/manual\")")
  install(SCRIPT install_manual.cmake)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Sonde authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Performance tool for unmodified parallel programs")
set(CPACK_PACKAGE_DESCRIPTION
    "From one recording: where the time went, who talks to whom, where the ranks should sit,
what files, GPUs and the network did meanwhile, and how the program will scale.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
# This also finds libcurl, libmunge and hwloc: `sonde` opens them, but the server or agent links them.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, munge")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
    GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_STRIP_FILES ON)
include(CPack)
