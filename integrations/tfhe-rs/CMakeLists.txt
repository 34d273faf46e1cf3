# TFHE-rs's CUDA backend as an fhegpu plugin. This is a project of its own, so that fhegpu's build
# needs no Rust. README.md says how to build it.

cmake_minimum_required(VERSION 3.24)
project(fhegpu_tfhe_rs LANGUAGES CXX)

option(FHEGPU_WERROR "Treat warnings in the plugin's own sources as errors" OFF)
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

add_subdirectory(backend)
add_subdirectory(plugin)
