cmake_minimum_required(VERSION 3.25)
project(fhegpu VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Checks and times TFHE kernels on a GPU")

option(FHEGPU_CUDA "Build the cuda backend if the CUDA Toolkit is installed" ON)
option(FHEGPU_WERROR "Treat warnings as errors" OFF)
option(FHEGPU_PRINT "Let print_range() print inside the kernels" OFF)
option(BUILD_TESTING "Build the tests" ON)

include(cmake/Toolchain.cmake)

add_subdirectory(kernels)
add_subdirectory(app)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()

include(cmake/Packaging.cmake)
