# The plugin, libfhegpu_tfhe_rs.so. Its own sources are the target plugin_objects, which builds
# without TFHE-rs's kernels.

add_own_objects(plugin_objects copies.cu limits.cpp plugin.cpp state.cpp)
target_compile_definitions(plugin_objects PRIVATE TFHE_RS_VERSION="${tfhe_rs_version}"
                                                  TFHE_RS_ARCHITECTURE=${tfhe_rs_architecture})

# Of the integer layer, the plugin calls only compression.
set(sources ${tfhe_rs_backend}/src)
file(GLOB kernels CONFIGURE_DEPENDS ${tfhe_rs_common}/src/*.cu ${sources}/crypto/*.cu ${sources}/fft/*.cu
     ${sources}/pbs/*.cu ${sources}/utils/*.cu)
add_tfhe_rs_library(plugin_kernels ${kernels} ${sources}/fft128/twiddles.cu
                    ${sources}/integer/compression/compression.cu ${sources}/integer/radix_ciphertext.cu)

# The CUDA runtime is linked statically and its symbols are hidden, so the plugin needs only a
# driver, and shares no runtime state with the executable that loads it.
add_library(fhegpu_tfhe_rs MODULE $<TARGET_OBJECTS:plugin_objects>)
target_link_libraries(fhegpu_tfhe_rs PRIVATE plugin_kernels)
target_link_options(fhegpu_tfhe_rs PRIVATE -s LINKER:--as-needed,--no-undefined
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(fhegpu_tfhe_rs PROPERTIES LINKER_LANGUAGE CXX CUDA_RESOLVE_DEVICE_SYMBOLS OFF)
