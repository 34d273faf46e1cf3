#pragma once

#include "app/backends/cuda/cuda_device.hpp"

namespace fhegpu {

/// The median rate of work that uses nothing but the resource, timed as every job is.
double measure_ceiling(const CudaDevice& device, Resource resource);

}  // namespace fhegpu
