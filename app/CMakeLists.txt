find_package(Boost REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)
find_package(spdlog REQUIRED)
find_package(tomlplusplus REQUIRED)

file(GLOB reference_sources CONFIGURE_DEPENDS model/*.cpp noise/*.cpp reference/*.cpp)
add_library(fhegpu_reference STATIC ${reference_sources})
target_link_libraries(fhegpu_reference PUBLIC Boost::headers fmt::fmt OpenMP::OpenMP_CXX OpenSSL::Crypto)
# The tests' plugin links it.
set_target_properties(fhegpu_reference PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_precompile_headers(fhegpu_reference PRIVATE ${FHEGPU_STANDARD_HEADERS} <fmt/format.h>)
# A fused multiply-add would change the Gaussian samples' last bits.
target_compile_options(fhegpu_reference PRIVATE -ffp-contract=off)

file(GLOB sources CONFIGURE_DEPENDS
  backends/*.cpp backends/plugin/*.cpp checks/*.cpp cli/*.cpp harness/*.cpp io/*.cpp ops/*.cpp
  params/*.cpp results/*.cpp results/report/*.cpp search/*.cpp vectors/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(main|no_cuda)\\.cpp$")
add_library(fhegpu_app STATIC ${sources})
target_precompile_headers(fhegpu_app PRIVATE ${FHEGPU_STANDARD_HEADERS} <fmt/format.h> <fmt/ranges.h>
  <nlohmann/json.hpp> <spdlog/spdlog.h>)

# The built-in sets are compiled in, so that the executable runs from any directory.
set(sets ${PROJECT_SOURCE_DIR}/params)
file(GLOB_RECURSE set_files CONFIGURE_DEPENDS RELATIVE ${sets} ${sets}/*.json)
fhegpu_embed_files(${PROJECT_BINARY_DIR}/generated/embedded_parameters.cpp ${sets} [[
#include "app/params/builtins.hpp"
std::span<const fhegpu::params::EmbeddedFile> fhegpu::params::embedded_parameter_files() {
  static constexpr EmbeddedFile kFiles[] = {@entries@};
  return kFiles;
}
]] ${set_files})
target_sources(fhegpu_app PRIVATE ${PROJECT_BINARY_DIR}/generated/embedded_parameters.cpp)
target_link_libraries(fhegpu_app
  PUBLIC fhegpu_reference fhegpu_static Boost::headers nlohmann_json::nlohmann_json
         spdlog::spdlog
  PRIVATE CLI11::CLI11 tomlplusplus::tomlplusplus ${CMAKE_DL_LIBS})

set(build_info ${CMAKE_CURRENT_BINARY_DIR}/build_info.cpp)
add_custom_target(fhegpu_build_info BYPRODUCTS ${build_info} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${build_info}
          -DVERSION=${PROJECT_VERSION} -DCUDA=$<$<BOOL:${FHEGPU_HAS_CUDA}>:${CUDAToolkit_VERSION}>
          -P ${PROJECT_SOURCE_DIR}/cmake/BuildInfo.cmake)
add_dependencies(fhegpu_app fhegpu_build_info)
target_sources(fhegpu_app PRIVATE ${build_info})

if(FHEGPU_HAS_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS backends/cuda/*.cpp)
  target_sources(fhegpu_app PRIVATE ${cuda_sources})
  # The kernels that make test keys and take measurements are a target of their own, so that nvcc
  # gets none of the flags of fmt and spdlog.
  file(GLOB device_sources CONFIGURE_DEPENDS backends/cuda/*.cu)
  add_library(fhegpu_device_tools STATIC ${device_sources})
  target_link_libraries(fhegpu_device_tools PUBLIC fhegpu_static)
  target_link_libraries(fhegpu_app PUBLIC fhegpu_device_tools)
else()
  target_sources(fhegpu_app PRIVATE backends/no_cuda.cpp)
endif()

add_executable(fhegpu cli/main.cpp)
target_link_libraries(fhegpu PRIVATE fhegpu_app)
