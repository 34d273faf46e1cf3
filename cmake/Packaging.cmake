# The .deb and the tarball, which hold what Install.cmake lists.

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_CONTACT "The fhegpu project" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_VENDOR fhegpu)
set(CPACK_PACKAGE_DESCRIPTION
  "A library of bootstrap, keyswitch and related kernels, and a program that\nchecks and times them. Without a GPU both run on the CPU.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
include(CPack)
