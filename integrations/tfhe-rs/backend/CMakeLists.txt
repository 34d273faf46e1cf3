# Finds the sources of TFHE-rs's CUDA backend, and compiles those that the plugin calls into the
# library tfhe_rs_backend. The crate's own build is not used: it compiles every integer operation,
# needs a GPU to pick the architecture, and writes into the crate's folder.

set(TFHE_RS_CHECKOUT "" CACHE PATH "A checkout of TFHE-rs to build in place of the pinned release")
set(TFHE_RS_ARCHITECTURE "" CACHE STRING "One GPU architecture, such as 90; by default this GPU's")

# Sets <crate>_version and <crate>_folder for each crate that Cargo.lock pins. Cargo fetches them.
function(fetch_crates)
  find_program(CARGO cargo)
  if(NOT CARGO)
    message(FATAL_ERROR "Found no cargo, which fetches TFHE-rs. Install Rust, or set TFHE_RS_CHECKOUT.")
  endif()
  execute_process(
    COMMAND ${CARGO} metadata --locked --format-version 1
            --filter-platform ${CMAKE_SYSTEM_PROCESSOR}-unknown-linux-gnu
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    OUTPUT_VARIABLE metadata
    COMMAND_ERROR_IS_FATAL ANY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Cargo.toml Cargo.lock)
  string(JSON packages GET "${metadata}" packages)
  string(JSON count LENGTH "${packages}")
  math(EXPR last "${count} - 1")
  foreach(index RANGE ${last})
    string(JSON package GET "${packages}" ${index})
    string(JSON name GET "${package}" name)
    string(JSON version GET "${package}" version)
    string(JSON manifest GET "${package}" manifest_path)
    cmake_path(GET manifest PARENT_PATH folder)
    set(${name}_version ${version} PARENT_SCOPE)
    set(${name}_folder ${folder} PARENT_SCOPE)
  endforeach()
endfunction()

if(TFHE_RS_CHECKOUT)
  set(backend ${TFHE_RS_CHECKOUT}/backends/tfhe-cuda-backend/cuda)
  set(common ${TFHE_RS_CHECKOUT}/backends/tfhe-cuda-common/cuda)
  foreach(folder ${backend} ${common})
    if(NOT IS_DIRECTORY ${folder})
      message(FATAL_ERROR "TFHE_RS_CHECKOUT must be the root of a checkout of TFHE-rs, but ${folder} is missing.")
    endif()
  endforeach()
  execute_process(COMMAND git -C ${TFHE_RS_CHECKOUT} describe --always --dirty
                  OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  string(STRIP "checkout ${commit}" version)
else()
  fetch_crates()
  set(backend ${tfhe-cuda-backend_folder}/cuda)
  set(common ${tfhe-cuda-common_folder}/cuda)
  set(version ${tfhe_version})
endif()

# The backend chooses its kernels by one macro, CUDA_ARCH, so a build serves one architecture.
set(architecture ${TFHE_RS_ARCHITECTURE})
if(NOT architecture)
  string(REGEX MATCH "^[0-9]+" architecture "${CMAKE_CUDA_ARCHITECTURES_NATIVE}")
endif()
if(NOT architecture MATCHES "^[0-9]+$")
  message(FATAL_ERROR "Set TFHE_RS_ARCHITECTURE to one number, such as 90 for an H100. "
                      "It is found by itself only where there is a GPU.")
endif()
message(STATUS "fhegpu: TFHE-rs ${version} for sm_${architecture}")

file(GLOB sources CONFIGURE_DEPENDS ${common}/src/*.cu ${backend}/src/crypto/*.cu
     ${backend}/src/fft/*.cu ${backend}/src/pbs/*.cu ${backend}/src/utils/*.cu)
add_library(tfhe_rs_backend STATIC ${sources} ${backend}/src/fft128/twiddles.cu
            ${backend}/src/integer/compression/compression.cu
            ${backend}/src/integer/radix_ciphertext.cu)
target_include_directories(tfhe_rs_backend PRIVATE ${backend}/src)

# The comparison is fair only with the options of the crate's cuda/CMakeLists.txt, so these are the
# same. Its -O3 and -DNDEBUG come with the Release build type here too.
find_package(OpenMP REQUIRED COMPONENTS CXX)
target_compile_definitions(tfhe_rs_backend PRIVATE CUDA_ARCH=${architecture}0)
target_compile_options(tfhe_rs_backend PRIVATE -Xcompiler=${OpenMP_CXX_FLAGS} --no-exceptions
                                               --expt-relaxed-constexpr --use_fast_math)
set_target_properties(
  tfhe_rs_backend
  PROPERTIES CUDA_STANDARD 17
             CUDA_ARCHITECTURES ${architecture}-real
             CUDA_SEPARABLE_COMPILATION ON
             CUDA_RESOLVE_DEVICE_SYMBOLS ON)
target_link_options(tfhe_rs_backend PRIVATE $<DEVICE_LINK:-Xfatbin=-compress-all>)

# The headers are a target of their own, so that the plugin's sources can be compiled and linted
# without the minutes that the kernels take.
add_library(tfhe_rs_headers INTERFACE)
target_include_directories(tfhe_rs_headers SYSTEM INTERFACE ${backend}/include ${common}/include
                                                            ${CUDAToolkit_INCLUDE_DIRS})
target_include_directories(tfhe_rs_backend PRIVATE ${backend}/include ${common}/include)
target_link_libraries(tfhe_rs_backend PRIVATE OpenMP::OpenMP_CXX CUDA::cudart_static)

set(TFHE_RS_VERSION ${version} PARENT_SCOPE)
set(TFHE_RS_BUILT_ARCHITECTURE ${architecture} PARENT_SCOPE)
