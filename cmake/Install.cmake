# What `cmake --install` delivers. The built-in sets are also inside the executable.

include(CMakePackageConfigHelpers)
set(data_folder ${CMAKE_INSTALL_DATADIR}/fhegpu)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/fhegpu)

set(programs fhegpu_library)
if(FHEGPU_EXECUTABLE)
  list(APPEND programs fhegpu)
  set_target_properties(fhegpu PROPERTIES EXPORT_NAME executable)
  install(FILES README.md CHANGELOG.md CONTRIBUTING.md TYPE DOC)
  # The manual links to the examples, the headers, the integrations and the measured results, so
  # they lie beside it as they do in the checkout. tests/cli/manual_test.cpp follows every link in
  # both places.
  install(DIRECTORY docs examples include integrations results TYPE DOC
    PATTERN .clang-tidy EXCLUDE PATTERN __pycache__ EXCLUDE)
  install(DIRECTORY examples params DESTINATION ${data_folder} PATTERN .clang-tidy EXCLUDE)
  install(PROGRAMS scripts/regression.sh DESTINATION ${data_folder}/scripts)
  install(FILES scripts/common.sh DESTINATION ${data_folder}/scripts)
endif()
# Libraries from outside the system's folders, such as conda's, must still be found once installed.
set_target_properties(${programs} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ${programs} fhegpu_headers EXPORT fhegpu)
install(DIRECTORY include/fhegpu TYPE INCLUDE)

# The library's dependencies are all private, so the exported targets are the whole package.
install(EXPORT fhegpu NAMESPACE fhegpu:: FILE fhegpuConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/fhegpuConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/fhegpuConfigVersion.cmake DESTINATION ${package_folder})

# Its paths start at the file itself, so that a tarball can be unpacked anywhere.
file(RELATIVE_PATH include_folder ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/fhegpu.pc @ONLY CONTENT [[
libdir=${pcfiledir}/..
includedir=${libdir}/@include_folder@

Name: fhegpu
Description: TFHE kernels for GPUs
Version: @PROJECT_VERSION@
Cflags: -I${includedir}
Libs: -L${libdir} -lfhegpu
]])
install(FILES ${PROJECT_BINARY_DIR}/fhegpu.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
