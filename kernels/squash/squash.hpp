#pragma once

// The squash (TFHE-rs's noise squashing), as the rest of the library calls it. A squash is a
// programmable bootstrap (PBS) of the identity function, from a small LWE ciphertext to one on the
// 128-bit torus. Its output has so little noise that several parties can decrypt it together.
//
// The accumulator, a GLWE of 128-bit words, starts as table * X^-d, where d is the input's body
// after the modulus switch. The blind rotation then takes one step for each bit of the small key,
// or for each group of bits:
//
//     classic (a CMUX)   accumulator += GGSW_i x (accumulator * X^d_i - accumulator)
//     multi-bit          accumulator  = (sum over terms j of GGSW_j * X^d_j) x accumulator
//
// Here x is the external product, and the degrees d_i and d_j come from the input's mask. Sample
// extraction turns the last accumulator into the output.
//
// The external product multiplies polynomials by FFTs in doubles, which cannot hold a 128-bit word.
// So each word of the key is cut into limbs (Limbs128), the digits are multiplied by each limb
// separately, and the products are shifted and added as 128-bit integers.
//
// host.cpp does this on the host. squash.cu explains the GPU's kernel.

#include "kernels/api/context.hpp"
#include "kernels/api/operands.hpp"
#include "kernels/core/lookup_table.hpp"
#include "kernels/core/parameter_set.hpp"

namespace fhegpu::kernels::squash {

/// A squash of a fixed number of ciphertexts that is ready to run. Tables without words stand for
/// the identity's.
using PlannedSquash = Planned<BootstrapKey, LweInputs, GlweInputs, LweOutputs>;
/// The blind rotation of a squash alone, which takes tables and writes whole accumulators.
using PlannedRotation = Planned<BootstrapKey, LweInputs, GlweInputs, GlweOutputs>;

/// The name of the squash's only variant, which multiplies by each limb of the key in doubles.
inline constexpr const char* kVariant = "limbs";

/// Transforms squashing keys and plans squashes for one context: the host's threads or a GPU. The
/// tables, the key and the outputs have 128-bit words, each as two 64-bit words, the low half
/// first.
class Implementation : public PerContext<Implementation> {
 public:
  static std::unique_ptr<Implementation> on_host(Threads threads);
  static std::unique_ptr<Implementation> on_gpu(const GpuContext& gpu);

  /// Cuts `count` GGSWs of a key into limbs, and writes each limb's spectrum to `target`. A GPU
  /// does so on the import stream, and takes no more scratch than for the transform of a bootstrap
  /// key.
  virtual void transform_key(const CoefficientGgsws<const u64>& source, size_t count,
                             const BootstrapKey& target, Scratch scratch) const = 0;
  /// Plans the whole squash of `count` ciphertexts.
  [[nodiscard]] virtual PlannedSquash plan(const SquashShape& shape, size_t count) const = 0;
  /// Plans the blind rotation alone, from any tables. The executable checks single steps with it.
  [[nodiscard]] virtual PlannedRotation plan_rotation(const SquashShape& shape,
                                                      size_t count) const = 0;
};

/// Returns word `index` of the GLWE that a squash rotates. Its mask is zero, and its body is the
/// lookup table of the identity, with each message in the top bits of a 128-bit word.
FHEGPU_HOST_DEVICE u128 identity_table_word(const SquashShape& shape, u32 index) {
  const BootstrapShape& bootstrap = shape.bootstrap;
  if (index < bootstrap.large_dimension()) return 0;
  return table_coefficient(bootstrap.polynomial_size, 1U << (shape.plaintext_bits - 1),
                           index - bootstrap.large_dimension(),
                           [&](u128 message) { return message << (128 - shape.plaintext_bits); });
}

}  // namespace fhegpu::kernels::squash
