find_package(Catch2 REQUIRED)
include(Catch)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(fhegpu_test_support STATIC ${support_sources})
target_link_libraries(fhegpu_test_support PUBLIC fhegpu_app Catch2::Catch2WithMain)

file(GLOB_RECURSE host_sources CONFIGURE_DEPENDS *_test.cpp)
list(FILTER host_sources EXCLUDE REGEX "/tests/gpu/")
add_executable(fhegpu_tests ${host_sources})
target_link_libraries(fhegpu_tests PRIVATE fhegpu_test_support)
add_dependencies(fhegpu_tests fhegpu)
catch_discover_tests(fhegpu_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

if(FHEGPU_HAS_CUDA)
  file(GLOB gpu_sources CONFIGURE_DEPENDS gpu/*_test.cpp)
else()
  set(gpu_sources gpu/backend_test.cpp)
endif()
add_executable(fhegpu_gpu_tests ${gpu_sources})
target_link_libraries(fhegpu_gpu_tests PRIVATE fhegpu_test_support)
catch_discover_tests(fhegpu_gpu_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  TEST_PREFIX "gpu: " PROPERTIES SKIP_RETURN_CODE 77 LABELS gpu RUN_SERIAL ON)
