#pragma once

// The model's terms in those of kernels/, for the two backends that are built on it.

#include "app/backends/job_arrays.hpp"
#include "kernels/math/aes.hpp"
#include "kernels/math/modulus_switch.hpp"
#include "kernels/rand/plan.hpp"
#include "kernels/types/ciphertexts.hpp"

namespace fhegpu {

kernels::BootstrapShape bootstrap_shape(const Parameters& set);
/// For only as many steps as the masks of the stage's inputs are long.
kernels::BootstrapShape bootstrap_shape(const CiphertextStage& stage);
kernels::KeyswitchShape keyswitch_shape(const Parameters& set);
kernels::ModulusSwitch modulus_switch_of(const Parameters& set);
kernels::RandomIntegers random_integers_of(const Parameters& set, const RandomIntegers& integers);

/// An operand as one of the views of kernels/types/ciphertexts.hpp.
template <class View>
View view_of(const Operand& operand, JobArrays& arrays) {
  return {arrays.words(operand), operand.width, arrays.indices(operand)};
}

/// The stream that a request's public seed hashes to.
kernels::AesStream rand_mask_stream(const Parameters& set, const RandomIntegers& request);

/// Whether an FFT in doubles takes the set's digits, and leaves its messages readable.
bool fft_can_carry(const Parameters& set);

/// `requested`, or the exact variant if none is requested and an FFT cannot carry the set. Throws
/// BackendError if an FFT variant is requested for such a set.
std::string safe_variant(const Parameters& set, const std::string& requested);

}  // namespace fhegpu
