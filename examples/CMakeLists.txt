# The examples are a project of their own, which builds against an installed fhegpu:
#
#     cmake -S . -B build -DCMAKE_PREFIX_PATH=~/.local && cmake --build build && ctest --test-dir build

cmake_minimum_required(VERSION 3.25)
project(fhegpu_examples LANGUAGES C CXX)
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
enable_testing()

find_package(fhegpu REQUIRED)
include_directories(${PROJECT_SOURCE_DIR})

add_executable(bootstrap c/bootstrap.c)
target_link_libraries(bootstrap PRIVATE fhegpu::fhegpu)
add_test(NAME bootstrap COMMAND bootstrap)

add_executable(lookup_table cpp/lookup_table.cpp)
target_link_libraries(lookup_table PRIVATE fhegpu::fhegpu)
add_test(NAME lookup_table COMMAND lookup_table)

add_executable(add_integers cpp/add_integers.cpp)
target_link_libraries(add_integers PRIVATE fhegpu::fhegpu)
add_test(NAME add_integers COMMAND add_integers)

add_executable(auction cpp/auction.cpp)
target_link_libraries(auction PRIVATE fhegpu::fhegpu)
add_test(NAME auction COMMAND auction)

# This one takes files that TFHE-rs has written.
add_executable(add_files cpp/add_files.cpp)
target_link_libraries(add_files PRIVATE fhegpu::fhegpu)

# A plugin needs only the header.
add_library(schoolbook MODULE plugin/schoolbook.c)
target_link_libraries(schoolbook PRIVATE fhegpu::headers)
add_test(NAME schoolbook
  COMMAND fhegpu::executable verify --backend $<TARGET_FILE:schoolbook> --params toy
          --op keyswitch,pbs,ks-pbs)

# For a project that requires CMake 3.25, CMake 3.25.1 stops at a toolkit that lacks nvToolsExt.
set(CMAKE_MINIMUM_REQUIRED_VERSION 3.24)
find_package(CUDAToolkit QUIET)
if(CUDAToolkit_FOUND)
  if(NOT CMAKE_CUDA_COMPILER)
    set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
  endif()
  set(CMAKE_CUDA_ARCHITECTURES "75;80-real;90" CACHE STRING "GPU architectures to build for")
  enable_language(CUDA)
  # CMake 3.25.1, Debian 12's, does not know nvcc's flag for C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA_STANDARD 20)

  add_executable(graph cuda/graph.cu)
  target_link_libraries(graph PRIVATE fhegpu::fhegpu)
  add_test(NAME graph COMMAND graph)
  set_tests_properties(graph PROPERTIES SKIP_RETURN_CODE 77)

  add_library(bit_reverse MODULE plugin/bit_reverse.cu)
  target_link_libraries(bit_reverse PRIVATE fhegpu::headers)
endif()
