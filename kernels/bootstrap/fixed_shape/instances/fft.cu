// Compiles the built-in FFT instances of the fixed-shape kernel that run in single thread blocks.

#include "kernels/bootstrap/fixed_shape/instances/part.cuh"

namespace fhegpu::kernels::bootstrap::fixed_shape {

template const void* built_in_kernel<Part::kFft>(size_t index);

}  // namespace fhegpu::kernels::bootstrap::fixed_shape
