# Languages, standards and warnings. Sets FHEGPU_HAS_CUDA.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(FHEGPU_HAS_CUDA OFF)
if(FHEGPU_CUDA)
  # For a project that requires CMake 3.25, Debian 12's CMake 3.25.1 marks the library nvToolsExt
  # as deprecated, and stops with an error if the toolkit no longer has it.
  set(CMAKE_MINIMUM_REQUIRED_VERSION 3.24)
  find_package(CUDAToolkit 12.8 QUIET)
  set(FHEGPU_HAS_CUDA ${CUDAToolkit_FOUND})
endif()

if(FHEGPU_HAS_CUDA)
  if(NOT CMAKE_CUDA_COMPILER)
    set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
  endif()
  # The machine code for 8.0 also runs on 8.6 and 8.9, but not on a Jetson Orin (8.7), whose driver
  # compiles the PTX for 8.0. The drivers of all cards after 9.0 compile the PTX for 9.0.
  set(CMAKE_CUDA_ARCHITECTURES "75-real;80;90" CACHE STRING "GPU architectures to build for")
  enable_language(CUDA)
  # CMake 3.25.1, Debian 12's, does not know nvcc's flag for C++20.
  if(CMAKE_VERSION VERSION_LESS 3.25.2)
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  endif()
  set(CMAKE_CUDA_STANDARD 20)
  add_compile_definitions(FHEGPU_HAS_CUDA)
  # This lets programs in the build tree load the toolkit's NVRTC, wherever the toolkit is.
  file(REAL_PATH ${CUDA_cudart_static_LIBRARY} runtime_library)
  cmake_path(GET runtime_library PARENT_PATH toolkit_libraries)
  list(APPEND CMAKE_BUILD_RPATH ${toolkit_libraries})
  message(STATUS "fhegpu: cuda backend with CUDA ${CUDAToolkit_VERSION}")
else()
  message(STATUS "fhegpu: no cuda backend (it needs FHEGPU_CUDA=ON and CUDA Toolkit 12.8 or later)")
endif()

set(cxx_options -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion)
# Compressing the kernels' machine code makes the library less than half as large.
set(cuda_options --expt-relaxed-constexpr -Xfatbin=-compress-all -Xcompiler=-Wall,-Wextra)
if(FHEGPU_LINE_INFO)
  list(APPEND cuda_options -lineinfo)
endif()
if(FHEGPU_WERROR)
  list(APPEND cxx_options -Werror)
  list(APPEND cuda_options --Werror=all-warnings)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${cxx_options}>"
                    "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_options}>")
# Parsing the same headers in every file would take half of the host code's time to compile, so each
# large target precompiles these, and the libraries' headers that most of its files include.
set(FHEGPU_STANDARD_HEADERS <algorithm> <array> <bit> <cmath> <filesystem> <functional> <map> <memory>
  <numeric> <optional> <ranges> <set> <span> <sstream> <string> <variant> <vector>)
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR})
