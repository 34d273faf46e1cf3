// Compiles the built-in NTT instances of the fixed-shape kernel.

#include "kernels/bootstrap/fixed_shape/instances/part.cuh"

namespace fhegpu::kernels::bootstrap::fixed_shape {

template const void* built_in_kernel<Part::kNtt>(size_t index);

}  // namespace fhegpu::kernels::bootstrap::fixed_shape
