# Builds the two archives that cuda-backend/build.rs links: libdrop_in.a, which is TFHE-rs's CUDA
# backend with some of its functions replaced, and libfhegpu_static.a.
#
# No file of TFHE-rs is edited. The file that defines a replaced function is compiled with a macro
# that renames it to tfhe_rs_own_<name>, and entry_points.cpp defines <name> anew. That file calls
# the renamed function for whatever fhegpu cannot run, so a rename that missed would not link.

set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_CUDA_ARCHITECTURES ${tfhe_rs_architecture}-real)
add_subdirectory(${fhegpu_root} fhegpu EXCLUDE_FROM_ALL)

add_own_objects(drop_in_objects src/calls.cpp src/entry_points.cpp src/function_rows.cu src/gpu.cpp
                src/report.cpp src/shape.cpp)

set(sources ${tfhe_rs_backend}/src)
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS ${sources}/*.cu)
add_tfhe_rs_library(drop_in ${kernels} $<TARGET_OBJECTS:drop_in_objects>)
add_dependencies(drop_in fhegpu_static)

function(rename_in file)
  foreach(name IN LISTS ARGN)
    set_property(SOURCE ${sources}/${file} APPEND PROPERTY COMPILE_DEFINITIONS ${name}=tfhe_rs_own_${name})
  endforeach()
endfunction()

function(rename_bootstrap_in file name)
  rename_in(${file} scratch_cuda_${name}_async cuda_${name}_async cleanup_cuda_${name})
endfunction()

rename_bootstrap_in(pbs/programmable_bootstrap_classic.cu programmable_bootstrap_64)
rename_bootstrap_in(pbs/programmable_bootstrap_classic_128.cu programmable_bootstrap_128)
rename_bootstrap_in(pbs/programmable_bootstrap_multibit.cu multi_bit_programmable_bootstrap_64)
rename_bootstrap_in(pbs/programmable_bootstrap_multibit_128.cu multi_bit_programmable_bootstrap_128)
foreach(bits IN ITEMS 64 128)
  rename_in(pbs/bootstrapping_key.cu cuda_convert_lwe_programmable_bootstrap_key_${bits}_async)
  set(name cuda_integer_compress_radix_ciphertext_${bits})
  rename_in(integer/compression/compression.cu scratch_${name}_async ${name}_async cleanup_${name})
endforeach()

# The integer layer keyswitches through two templates, which every other file sees specialized.
rename_in(crypto/keyswitch.cu
          cuda_keyswitch_gemm_64_64_async cuda_keyswitch_lwe_ciphertext_vector_64_64_async
          host_gemm_keyswitch_lwe_ciphertext_vector host_keyswitch_lwe_ciphertext_vector)
list(REMOVE_ITEM kernels ${sources}/crypto/keyswitch.cu)
set_property(SOURCE ${kernels} PROPERTY COMPILE_OPTIONS
             --pre-include=${CMAKE_CURRENT_SOURCE_DIR}/src/keyswitch_templates.cuh)

# The Rust declarations of the backend's functions stay those of the original crate.
configure_file(${tfhe_rs_backend}/../src/bindings.rs ${PROJECT_BINARY_DIR}/bindings.rs COPYONLY)
