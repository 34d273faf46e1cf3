find_package(Boost REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)
find_package(spdlog REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/EmbedParameters.cmake)

file(GLOB reference_sources CONFIGURE_DEPENDS model/*.cpp reference/*.cpp)
add_library(fhegpu_reference STATIC ${reference_sources})
target_link_libraries(fhegpu_reference PUBLIC fmt::fmt OpenMP::OpenMP_CXX OpenSSL::Crypto)
# A fused multiply-add would change the Gaussian samples' last bits.
target_compile_options(fhegpu_reference PRIVATE -ffp-contract=off)

file(GLOB sources CONFIGURE_DEPENDS
  backends/*.cpp backends/cpu/*.cpp cli/*.cpp harness/*.cpp io/*.cpp ops/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(main|no_cuda)\\.cpp$")
add_library(fhegpu_app STATIC ${sources})
fhegpu_embed_parameters(fhegpu_app)
target_link_libraries(fhegpu_app
  PUBLIC fhegpu_reference fhegpu_kernels_host Boost::headers nlohmann_json::nlohmann_json
         spdlog::spdlog
  PRIVATE CLI11::CLI11)
set_property(SOURCE harness/run_context.cpp
  PROPERTY COMPILE_DEFINITIONS FHEGPU_VERSION="${PROJECT_VERSION}")
# Lets the compiler turn llrint into one instruction.
target_compile_options(fhegpu_app PRIVATE -fno-math-errno)

if(FHEGPU_HAS_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS backends/cuda/*.cpp)
  target_sources(fhegpu_app PRIVATE ${cuda_sources})
  target_link_libraries(fhegpu_app PUBLIC fhegpu_kernels)
else()
  target_sources(fhegpu_app PRIVATE backends/no_cuda.cpp)
endif()

add_executable(fhegpu cli/main.cpp)
target_link_libraries(fhegpu PRIVATE fhegpu_app)
