#pragma once

#include "kernels/core/ggsws.hpp"
#include "kernels/core/scratch.hpp"
#include "kernels/fft/precise_fft.hpp"
#include "kernels/runtime/stream.hpp"

namespace fhegpu::kernels {

constexpr size_t to_fourier_scratch_bytes(const FourierGgsws& ggsws, size_t count) {
  return Scratch::bytes_for<FixedComplex>(count * ggsws.ggsw_size());
}

/// Transforms `count` GGSWs of a key. `twiddles` is FixedTwiddle::table() on the device.
void to_fourier(const CoefficientGgsws<const u64>& source, size_t count, const FourierGgsws& target,
                const FixedTwiddle* twiddles, Scratch scratch, StreamView stream);

}  // namespace fhegpu::kernels
