if(FHEGPU_PRINT)
  add_compile_definitions(FHEGPU_PRINT)
endif()

# Arithmetic and planners need no CUDA, so the cpu backend and the tests use them everywhere.
add_library(fhegpu_kernels_host STATIC
  bit_reverse/plan.cpp
  keyswitch/plan.cpp
  math/fourier_tables.cpp
  math/precise_fft.cpp
  pbs/plan.cpp
  pbs/precision.cpp
  pbs/relay_plan.cpp
  pbs/rotation_plans.cpp
  pbs/streaming.cpp
  rand/plan.cpp)

if(NOT FHEGPU_HAS_CUDA)
  return()
endif()

# The planner picks these only at compute capability 9.0.
add_library(fhegpu_kernels_hopper OBJECT
  keybundle/streamed.cu
  pbs/hopper/narrow.cu
  pbs/hopper/wide_classic.cu
  pbs/hopper/wide_multi_bit.cu)
set_target_properties(fhegpu_kernels_hopper PROPERTIES CUDA_ARCHITECTURES 90-real)

add_library(fhegpu_kernels STATIC
  $<TARGET_OBJECTS:fhegpu_kernels_hopper>
  bit_reverse/bit_reverse.cu
  fourier/key_transform.cu
  fourier/transform.cu
  keybundle/exact.cu
  keybundle/fourier.cu
  keygen/gaussian.cu
  keygen/ggsws.cu
  keygen/lwe_keys.cu
  keyswitch/keyswitch.cu
  keyswitch/pack.cu
  pbs/bootstrap.cpp
  pbs/modulus_switch.cu
  pbs/resident.cu
  pbs/staged.cu
  peak/peak.cu
  rand/rand.cu
  rng/rng.cu
  runtime/buffer.cpp
  runtime/cache_flush.cu
  runtime/device.cpp
  runtime/digest.cu)
target_link_libraries(fhegpu_kernels PUBLIC fhegpu_kernels_host CUDA::cudart_static)
