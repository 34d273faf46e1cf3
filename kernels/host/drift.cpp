#include <limits>

#include "kernels/drift/candidate.hpp"
#include "kernels/host/operations.hpp"

namespace fhegpu::kernels::host {

void reduce_drift(Threads threads, const DriftShape& shape, const u64* zeros, LweInputs inputs,
                  size_t count, LweOutputs outputs) {
  threads.for_each(count, [&](size_t c) {
    u32 best = 0;
    double least = std::numeric_limits<double>::infinity();
    for (u32 index = 0; index <= shape.zeros && least > shape.bound; ++index) {
      const double measure = DriftCandidate(shape, zeros, inputs[c], index).measure();
      if (measure < least) {
        least = measure;
        best = index;
      }
    }
    const DriftCandidate chosen(shape, zeros, inputs[c], best);
    for (u32 i = 0; i <= shape.lwe_dimension; ++i) outputs[c].store(i, chosen[i]);
  });
}

}  // namespace fhegpu::kernels::host
