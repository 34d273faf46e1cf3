find_package(Catch2 REQUIRED)
include(Catch)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(fhegpu_test_support STATIC ${support_sources})
target_link_libraries(fhegpu_test_support PUBLIC fhegpu_app Catch2::Catch2WithMain)
target_precompile_headers(fhegpu_test_support PRIVATE ${FHEGPU_STANDARD_HEADERS} <fmt/format.h>
  <nlohmann/json.hpp> <random> [["tests/support/catch.hpp"]])

# Tests find these beside their own executable.
add_library(plugin_arithmetic OBJECT plugin/fft.cpp plugin/tfhe.cpp)
set_target_properties(plugin_arithmetic PROPERTIES POSITION_INDEPENDENT_CODE ON)
add_library(faulty MODULE plugin/batches.cpp plugin/companions.cpp plugin/plugin.cpp)
target_link_libraries(faulty PRIVATE plugin_arithmetic fhegpu_reference)
add_library(version_1 MODULE plugin/version_1/plugin.cpp)
target_link_libraries(version_1 PRIVATE plugin_arithmetic)
add_library(conventional MODULE plugin/conventional/arithmetic.cpp plugin/conventional/plugin.cpp)
target_link_libraries(conventional PRIVATE plugin_arithmetic)
add_library(parts MODULE plugin/parts.cpp)
target_link_libraries(parts PRIVATE plugin_arithmetic)
add_executable(add_files ../examples/cpp/add_files.cpp)
target_include_directories(add_files PRIVATE ../examples)
target_link_libraries(add_files PRIVATE fhegpu::fhegpu)
add_dependencies(fhegpu_test_support add_files conventional faulty parts version_1 fhegpu fhegpu_library)

file(GLOB_RECURSE host_sources CONFIGURE_DEPENDS *_test.cpp)
list(FILTER host_sources EXCLUDE REGEX "/tests/(gpu|cuda)/")
set(gpu_sources gpu/backend_test.cpp)

if(FHEGPU_HAS_CUDA)
  add_library(example MODULE ../examples/plugin/bit_reverse.cu)
  add_executable(print_probe cuda/print_probe.cu)
  add_executable(silent_print_probe cuda/print_probe.cu)
  target_compile_definitions(print_probe PRIVATE FHEGPU_PRINT)
  # Only a build without CUDA links this file. Compiling it here shows if a stand-in no longer has
  # the signature that its header declares.
  add_library(no_cuda_check OBJECT ../app/backends/no_cuda.cpp)
  target_link_libraries(no_cuda_check PRIVATE fhegpu_app)
  target_compile_options(no_cuda_check PRIVATE -Werror=missing-declarations)
  add_dependencies(fhegpu_test_support example no_cuda_check print_probe silent_print_probe)
  list(APPEND host_sources cuda/errors_test.cpp cuda/compiler_test.cpp cuda/print_test.cpp)
  file(GLOB gpu_sources CONFIGURE_DEPENDS gpu/*_test.cpp)
endif()

add_executable(fhegpu_tests ${host_sources} ../integrations/tfhe-rs/drop-in/src/shape.cpp)
target_link_libraries(fhegpu_tests PRIVATE fhegpu_test_support)
target_precompile_headers(fhegpu_tests REUSE_FROM fhegpu_test_support)
catch_discover_tests(fhegpu_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77)

add_executable(fhegpu_gpu_tests ${gpu_sources})
target_link_libraries(fhegpu_gpu_tests PRIVATE fhegpu_test_support)
target_precompile_headers(fhegpu_gpu_tests REUSE_FROM fhegpu_test_support)
catch_discover_tests(fhegpu_gpu_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  TEST_PREFIX "gpu: " PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77 LABELS gpu RUN_SERIAL ON)

# scripts/fuzz.sh builds these, with flags that instrument the whole library.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_executable(tfhe_rs_fuzzer EXCLUDE_FROM_ALL tfhe_rs/fuzzer.cpp)
  add_executable(netlist_fuzzer EXCLUDE_FROM_ALL kernels/netlist_fuzzer.cpp)
  foreach(fuzzer IN ITEMS tfhe_rs_fuzzer netlist_fuzzer)
    target_link_libraries(${fuzzer} PRIVATE fhegpu_static)
    target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
  endforeach()
endif()

# Optimizing the tests' many assertions would take far longer than running them.
foreach(tests IN ITEMS fhegpu_test_support fhegpu_tests fhegpu_gpu_tests)
  target_compile_options(${tests} PRIVATE -Og)
endforeach()
