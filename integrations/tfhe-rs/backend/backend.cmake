# Finds the sources of TFHE-rs's CUDA backend, and defines add_tfhe_rs_library(), which compiles
# some of them for the plugin and all of them for the drop-in. The crate's own build is not used: it
# cannot pick files or rename functions, needs a GPU, and writes into the crate's folder.
#
# It sets tfhe_rs_backend and tfhe_rs_common to the two crates' CUDA folders, tfhe_rs_version, and
# tfhe_rs_architecture.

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
    WORKING_DIRECTORY ${CMAKE_CURRENT_LIST_DIR}
    OUTPUT_VARIABLE metadata
    COMMAND_ERROR_IS_FATAL ANY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/Cargo.lock)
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
  set(tfhe_rs_backend ${TFHE_RS_CHECKOUT}/backends/tfhe-cuda-backend/cuda)
  set(tfhe_rs_common ${TFHE_RS_CHECKOUT}/backends/tfhe-cuda-common/cuda)
  foreach(folder ${tfhe_rs_backend} ${tfhe_rs_common})
    if(NOT IS_DIRECTORY ${folder})
      message(FATAL_ERROR "TFHE_RS_CHECKOUT must be the root of a checkout of TFHE-rs, but ${folder} is missing.")
    endif()
  endforeach()
  execute_process(COMMAND git -C ${TFHE_RS_CHECKOUT} describe --always --dirty
                  OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  string(STRIP "checkout ${commit}" tfhe_rs_version)
else()
  fetch_crates()
  set(tfhe_rs_backend ${tfhe-cuda-backend_folder}/cuda)
  set(tfhe_rs_common ${tfhe-cuda-common_folder}/cuda)
  set(tfhe_rs_version ${tfhe_version})
endif()

# The backend chooses its kernels by one macro, CUDA_ARCH, so a build serves one architecture.
set(tfhe_rs_architecture ${TFHE_RS_ARCHITECTURE})
if(NOT tfhe_rs_architecture)
  string(REGEX MATCH "^[0-9]+" tfhe_rs_architecture "${CMAKE_CUDA_ARCHITECTURES_NATIVE}")
endif()
if(NOT tfhe_rs_architecture MATCHES "^[0-9]+$")
  message(FATAL_ERROR "Set TFHE_RS_ARCHITECTURE to one number, such as 90 for an H100. "
                      "It is found by itself only where there is a GPU.")
endif()
message(STATUS "fhegpu: TFHE-rs ${tfhe_rs_version} for sm_${tfhe_rs_architecture}")

# The headers are a target of their own, so that this project's sources can be compiled and linted
# without the minutes that the kernels take.
add_library(tfhe_rs_headers INTERFACE)
target_include_directories(tfhe_rs_headers SYSTEM INTERFACE ${tfhe_rs_backend}/include ${tfhe_rs_common}/include
                                                            ${CUDAToolkit_INCLUDE_DIRS})

find_package(OpenMP REQUIRED COMPONENTS CXX)

# Makes the static library `name` of the backend's sources that follow. A comparison is fair only
# with the options of the crate's cuda/CMakeLists.txt, so these are the same. Its -O3 and -DNDEBUG
# come with the Release build type here too.
function(add_tfhe_rs_library name)
  add_library(${name} STATIC ${ARGN})
  target_include_directories(${name} PRIVATE ${tfhe_rs_backend}/src ${tfhe_rs_backend}/include
                                             ${tfhe_rs_common}/include)
  target_compile_definitions(${name} PRIVATE CUDA_ARCH=${tfhe_rs_architecture}0)
  target_compile_options(${name} PRIVATE -Xcompiler=${OpenMP_CXX_FLAGS} --no-exceptions
                                         --expt-relaxed-constexpr --use_fast_math)
  set_target_properties(
    ${name}
    PROPERTIES CUDA_STANDARD 17
               CUDA_ARCHITECTURES ${tfhe_rs_architecture}-real
               CUDA_SEPARABLE_COMPILATION ON
               CUDA_RESOLVE_DEVICE_SYMBOLS ON)
  target_link_options(${name} PRIVATE $<DEVICE_LINK:-Xfatbin=-compress-all>)
  target_link_libraries(${name} PRIVATE OpenMP::OpenMP_CXX CUDA::cudart_static)
endfunction()

# Makes the object library `name` of this project's own sources that follow.
function(add_own_objects name)
  add_library(${name} OBJECT ${ARGN})
  set_target_properties(
    ${name}
    PROPERTIES CXX_STANDARD 20
               CXX_EXTENSIONS OFF
               CUDA_ARCHITECTURES ${tfhe_rs_architecture}-real
               COMPILE_WARNING_AS_ERROR ${FHEGPU_WERROR})
  target_include_directories(${name} PRIVATE ${fhegpu_root} ${fhegpu_root}/include)
  target_compile_options(${name} PRIVATE
                         "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wconversion;-Wno-sign-conversion>")
  target_link_libraries(${name} PRIVATE tfhe_rs_headers)
endfunction()
