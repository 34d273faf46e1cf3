// Compiles the built-in instances of the fixed-shape kernel that run in clusters.

#include "kernels/bootstrap/fixed_shape/instances/part.cuh"

namespace fhegpu::kernels::bootstrap::fixed_shape {

template const void* built_in_kernel<Part::kCluster>(size_t index);

}  // namespace fhegpu::kernels::bootstrap::fixed_shape
