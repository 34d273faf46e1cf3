# What `cmake --install` and CPack deliver. The built-in sets are inside the executable.

include(GNUInstallDirs)
# Libraries from outside the system's folders, such as conda's, must still be found once installed.
set_target_properties(fhegpu PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS fhegpu)
install(FILES include/fhegpu/plugin.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/fhegpu)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)
install(DIRECTORY params DESTINATION ${CMAKE_INSTALL_DATADIR}/fhegpu)
install(PROGRAMS scripts/regression.sh DESTINATION ${CMAKE_INSTALL_DATADIR}/fhegpu/scripts)
install(FILES scripts/common.sh DESTINATION ${CMAKE_INSTALL_DATADIR}/fhegpu/scripts)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_CONTACT "The fhegpu project" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_VENDOR fhegpu)
set(CPACK_PACKAGE_DESCRIPTION
  "Runs bootstrap, keyswitch and related kernels against an exact reference,\nand times them. Without a GPU it runs on the CPU.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
