# The plugin, libfhegpu_tfhe_rs.so. Its own sources are the target plugin_objects, which builds
# without TFHE-rs's kernels.

add_library(plugin_objects OBJECT copies.cu limits.cpp plugin.cpp state.cpp)
set_target_properties(plugin_objects PROPERTIES CXX_STANDARD 20 CXX_EXTENSIONS OFF
                                                CUDA_ARCHITECTURES ${TFHE_RS_BUILT_ARCHITECTURE}-real)
cmake_path(SET fhegpu_root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
target_include_directories(plugin_objects PRIVATE ${fhegpu_root} ${fhegpu_root}/include)
target_compile_definitions(plugin_objects PRIVATE TFHE_RS_VERSION="${TFHE_RS_VERSION}"
                                                  TFHE_RS_ARCHITECTURE=${TFHE_RS_BUILT_ARCHITECTURE})
target_compile_options(plugin_objects PRIVATE
                       "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wconversion;-Wno-sign-conversion>")
set_target_properties(plugin_objects PROPERTIES COMPILE_WARNING_AS_ERROR ${FHEGPU_WERROR})
target_link_libraries(plugin_objects PRIVATE tfhe_rs_headers)

# The CUDA runtime is linked statically and its symbols are hidden, so the plugin needs only a
# driver, and shares no runtime state with the executable that loads it.
add_library(fhegpu_tfhe_rs MODULE $<TARGET_OBJECTS:plugin_objects>)
target_link_libraries(fhegpu_tfhe_rs PRIVATE tfhe_rs_backend)
target_link_options(fhegpu_tfhe_rs PRIVATE -s LINKER:--as-needed,--no-undefined
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(fhegpu_tfhe_rs PROPERTIES LINKER_LANGUAGE CXX CUDA_RESOLVE_DEVICE_SYMBOLS OFF)
