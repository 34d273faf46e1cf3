# The library. Its objects are built once, for libfhegpu.so and for fhegpu_static. The executable
# and the drop-in for TFHE-rs link that, and so need no other file when they run.

find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)
find_package(Threads REQUIRED)

# The .cpp files need no CUDA, except for those that call its runtime: they hold the interface, the
# host's operations and the planners.
file(GLOB_RECURSE host_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
set(runtime_sources bootstrap/fixed_shape/instance.cpp bootstrap/fixed_shape/launch.cpp jit/compiler.cpp
  runtime/device.cpp runtime/launch.cpp)
list(REMOVE_ITEM host_sources ${runtime_sources})
add_library(fhegpu_objects OBJECT ${host_sources})
target_precompile_headers(fhegpu_objects PRIVATE ${FHEGPU_STANDARD_HEADERS})
# A fused multiply-add could change which candidate the drift technique chooses.
set_source_files_properties(drift/drift.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
set_source_files_properties(drift/drift.cu PROPERTIES COMPILE_OPTIONS --fmad=false)
# The host's vectors are passed only to functions that are inlined, so the warning that their calling
# convention depends on the instruction set does not apply.
target_compile_options(fhegpu_objects PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wno-psabi>)
set(object_libraries fhegpu_objects)
set(dependencies OpenMP::OpenMP_CXX OpenSSL::Crypto Threads::Threads)

include(${PROJECT_SOURCE_DIR}/cmake/EmbedFiles.cmake)
set(generated ${PROJECT_BINARY_DIR}/generated)
fhegpu_embed_files(${generated}/tuning_rows.hpp ${PROJECT_SOURCE_DIR} [[
#pragma once
#include "kernels/jit/compiler.hpp"
namespace fhegpu::kernels::bootstrap {
inline constexpr jit::EmbeddedFile kTuningRowsFile[] = {@entries@};
}
]] kernels/bootstrap/tuning_rows.txt)

if(FHEGPU_HAS_CUDA)
  # NVRTC compiles the fixed-shape kernel from these copies of its headers.
  fhegpu_included_headers(headers
    kernels/bootstrap/fixed_shape/kernel.cuh kernels/jit/standard_library.cuh)
  fhegpu_embed_files(${generated}/embedded_headers.cpp ${PROJECT_SOURCE_DIR} [[
#include "kernels/jit/compiler.hpp"
std::span<const fhegpu::kernels::jit::EmbeddedFile> fhegpu::kernels::jit::embedded_headers() {
  static constexpr EmbeddedFile kFiles[] = {@entries@};
  return kFiles;
}
]] ${headers})
  list(APPEND runtime_sources ${generated}/embedded_headers.cpp)

  # These kernels need compute capability 9.0 or later, and the planners pick them on no other GPU.
  set(cluster_sources
    bootstrap/fixed_shape/instances/cluster.cu
    bootstrap/keybundle/streamed.cu
    bootstrap/latency/latency.cu
    bootstrap/throughput/classic.cu
    bootstrap/throughput/multi_bit.cu)
  # This kernel uses wgmma, which only compute capability 9.0 has.
  set(hopper_sources keyswitch/warpgroup_product.cu)
  file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cu)
  list(REMOVE_ITEM cuda_sources ${cluster_sources} ${hopper_sources})
  target_sources(fhegpu_objects PRIVATE ${cuda_sources} ${runtime_sources})

  # The machine code and PTX for 9.0 serve every GPU that can run the cluster kernels. A build that
  # names later architectures gets code for those too, as its driver may be too old for the PTX.
  set(later_architectures ${CMAKE_CUDA_ARCHITECTURES})
  if(CMAKE_CUDA_ARCHITECTURES STREQUAL "native")
    set(later_architectures ${CMAKE_CUDA_ARCHITECTURES_NATIVE})
  endif()
  list(FILTER later_architectures INCLUDE REGEX "^[0-9][0-9][0-9]")
  add_library(fhegpu_cluster_objects OBJECT ${cluster_sources})
  set_property(TARGET fhegpu_cluster_objects PROPERTY CUDA_ARCHITECTURES 90 ${later_architectures})

  add_library(fhegpu_hopper_objects OBJECT ${hopper_sources})
  set_target_properties(fhegpu_hopper_objects PROPERTIES CUDA_ARCHITECTURES 90a-real)
  list(APPEND object_libraries fhegpu_cluster_objects fhegpu_hopper_objects)
  list(APPEND dependencies CUDA::cudart_static ${CMAKE_DL_LIBS})
endif()

foreach(objects IN LISTS object_libraries)
  set_target_properties(${objects} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
  target_link_libraries(${objects} PRIVATE ${dependencies})
  target_compile_definitions(${objects} PRIVATE
    $<$<COMPILE_LANGUAGE:CXX>:FHEGPU_VERSION="${PROJECT_VERSION}"> $<$<BOOL:${FHEGPU_PRINT}>:FHEGPU_PRINT>)
  # The first lets the compiler turn llrint into one instruction. The second is for a project that
  # includes this one and sets no build type.
  target_compile_options(${objects} PRIVATE
    $<$<COMPILE_LANGUAGE:CXX>:-fno-math-errno> $<$<CONFIG:>:-O3>)
  list(APPEND object_files $<TARGET_OBJECTS:${objects}>)
endforeach()

add_library(fhegpu_library SHARED ${object_files})
add_library(fhegpu::fhegpu ALIAS fhegpu_library)
set_target_properties(fhegpu_library PROPERTIES
  OUTPUT_NAME fhegpu EXPORT_NAME fhegpu VERSION ${PROJECT_VERSION} SOVERSION 0
  LINKER_LANGUAGE CXX LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_libraries(fhegpu_library PRIVATE ${dependencies})
# The library's threads and CUDA's callbacks may outlast a dlclose(), so its code stays loaded.
target_link_options(fhegpu_library PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--no-undefined
  LINKER:-z,nodelete)

# A plugin needs only these.
add_library(fhegpu_headers INTERFACE)
add_library(fhegpu::headers ALIAS fhegpu_headers)
set_target_properties(fhegpu_headers PROPERTIES EXPORT_NAME headers)
target_include_directories(fhegpu_headers INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(fhegpu_library PUBLIC fhegpu_headers)

add_library(fhegpu_static STATIC EXCLUDE_FROM_ALL ${object_files})
set_target_properties(fhegpu_static PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(fhegpu_static PUBLIC ${dependencies})
