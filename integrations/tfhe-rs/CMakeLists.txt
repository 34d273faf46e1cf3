# TFHE-rs's CUDA backend as an fhegpu plugin, and the drop-in that puts fhegpu's kernels under that
# backend. This is a project of its own, so that fhegpu's build needs no Rust. README.md says how to
# build the plugin; cargo builds the drop-in.

cmake_minimum_required(VERSION 3.24)
project(fhegpu_tfhe_rs LANGUAGES CXX)

option(FHEGPU_WERROR "Treat warnings in this project's own sources as errors" OFF)
option(TFHE_RS_DROP_IN "Add the targets of the drop-in" OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

find_package(CUDAToolkit REQUIRED)
if(NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER})
enable_language(CUDA)

cmake_path(SET fhegpu_root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
include(backend/backend.cmake)
add_subdirectory(plugin)
if(TFHE_RS_DROP_IN)
  add_subdirectory(drop-in)
endif()
