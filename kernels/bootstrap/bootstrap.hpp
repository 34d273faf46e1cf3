#pragma once

// The programmable bootstrap (PBS) as the rest of the library sees it, on the host or on a GPU. A
// PBS takes a noisy LWE ciphertext of a message m and a table of a function f, and returns a
// ciphertext of f(m) whose noise does not depend on the input's. It follows Chillotti, Gama,
// Georgieva and Izabachene (2020), and its multi-bit form follows TFHE-rs.
// docs/internals/kernels.md lists the sources, and docs/reference/arithmetic.md defines every
// rounding.
//
// The input is n mask words a_i and a body b. Its phase, b - sum of a_i s_i for the secret key bits
// s_i, is the message plus noise. Polynomials are negacyclic, that is, modulo X^N + 1, so
// multiplying by X^d rotates their coefficients and negates the ones that wrap around. A GLWE
// ciphertext is k + 1 such polynomials, and the table is a GLWE. A PBS has three parts:
//
// - The modulus switch rounds each word to a degree below 2N: a_i to d_i, and b to d.
// - The blind rotation multiplies the table by X^-(d - sum of d_i s_i), which brings the table's
//   entry for the phase to coefficient 0. It takes nearly all of the time.
// - Sample extraction rearranges the result into an LWE ciphertext of that coefficient.
//
// The blind rotation cannot know s_i, but the bootstrap key has a GGSW ciphertext of it. A GGSW is
// a matrix of polynomials, with (k + 1) * levels rows and k + 1 columns. Its external product (x)
// with a GLWE multiplies the GLWE's message by the GGSW's: the gadget decomposition cuts each of
// the GLWE's polynomials into `levels` polynomials of small signed digits, and that vector is
// multiplied by the matrix. The accumulator ACC starts as table * X^-d, and each of the n steps of
// a classic bootstrap is a CMUX, which rotates ACC by d_i only if s_i is 1:
//
//     ACC += GGSW_i (x) (ACC * X^d_i - ACC)
//
// A multi-bit bootstrap takes g key bits in each of n / g steps. Its key has 2^g GGSWs for a step,
// the terms, one for each pattern j of those bits, and d_ij is the degree of the sum of the mask
// words that the pattern selects. The sum in parentheses is the step's keybundle:
//
//     ACC = (sum over j of GGSW_ij * X^d_ij) (x) ACC
//
// gpu.cu and host.cpp implement this header. On a GPU, planner.hpp chooses among the blind rotation
// kernels in throughput/, latency/, fixed_shape/ and general/.

#include "kernels/api/context.hpp"
#include "kernels/api/operands.hpp"
#include "kernels/api/plan.hpp"
#include "kernels/bootstrap/variant.hpp"
#include "kernels/fft/precise_fft.hpp"

namespace fhegpu::kernels::bootstrap {

// Each of these is an operation that is planned for one batch size, with the operands that it
// takes.
using PlannedModulusSwitch = Planned<LweInputs, Degrees>;
using PlannedBootstrap = Planned<BootstrapKey, BootstrapInputs, BootstrapOutputs>;
using PlannedExtraction = Planned<GlweInputs, LweOutputs>;
using PlannedManyLut = Planned<BootstrapKey, BootstrapInputs, LweOutputs>;
// The last operand of these two is the keybundles, as [ciphertext][step][GGSW].
using PlannedKeybundle = Planned<const u64* /*key*/, LweInputs, u64*>;
using PlannedFourierKeybundle = Planned<BootstrapKey, LweInputs, u64*>;

/// Which LWEs a many-LUT extracts, as it evaluates several functions with one blind rotation.
/// Function f of item i is the LWE of its accumulator's coefficient f * stride, and is output f *
/// count + i.
struct Extraction {
  u32 functions;
  u32 stride;
};

/// Returns the variant with which a plan of the set bootstraps, for checked options.
inline Variant variant_of(const ParameterSet& set, const fhegpu_plan_options& options) {
  Variant variant = safe_variant(set, options.variant);
  variant.reproducible = options.reproducible != 0;
  variant.streams = std::max(options.streams, 1U);
  return variant;
}

inline Variant variant_of(const KeyedPlan& plan) { return variant_of(plan.set, plan.options()); }

/// Plans the bootstrap and its parts for one context. A variant that names no arithmetic gets the
/// fastest that is not exact. A function throws NoKernel if the
/// variant cannot run the shape.
class Implementation : public PerContext<Implementation> {
 public:
  static std::unique_ptr<Implementation> on_host(Threads threads);
  static std::unique_ptr<Implementation> on_gpu(const GpuContext& gpu);

  /// Returns the names that a caller may give as a variant.
  [[nodiscard]] virtual std::vector<const char*> variants() const = 0;
  /// Returns the form of key that a variant reads.
  [[nodiscard]] virtual KeyForm key_form(const BootstrapShape& shape,
                                         const Variant& variant) const = 0;
  /// Returns the form of key that FFT variants read, whether or not they can take the shape's
  /// digits.
  [[nodiscard]] virtual KeyForm fft_key_form(const BootstrapShape& shape) const = 0;

  /// Returns the scratch that transform_key() needs for `count` GGSWs.
  [[nodiscard]] virtual size_t transform_scratch_bytes(const FourierGgsws& key,
                                                       size_t count) const = 0;
  /// Transforms `count` GGSWs of a key into the target's form, on the import stream. For an FFT,
  /// `twiddles` is fft::FixedTwiddle::table() in the context's memory.
  virtual void transform_key(const CoefficientGgsws<const u64>& source, size_t count,
                             const BootstrapKey& target, const fft::FixedTwiddle* twiddles,
                             Scratch scratch) const = 0;

  /// Plans `count` bootstraps. The type of the outputs decides whether they end with sample
  /// extraction.
  [[nodiscard]] virtual PlannedBootstrap plan(const BootstrapShape& shape, size_t count,
                                              const Variant& variant) const = 0;
  /// Plans the sample extraction of a many-LUT from `count` accumulators.
  [[nodiscard]] virtual PlannedExtraction plan_extraction(const BootstrapShape& shape, size_t count,
                                                          Extraction extraction) const = 0;
  /// Plans the exact keybundles of every step for `count` ciphertexts, from a key of coefficients.
  [[nodiscard]] virtual PlannedKeybundle plan_keybundle(const BootstrapShape& shape,
                                                        size_t count) const = 0;

  // The executable runs these two stages by themselves, to find the first one that is wrong.
  [[nodiscard]] virtual PlannedModulusSwitch plan_modulus_switch(const BootstrapShape& shape,
                                                                 ModulusSwitch kind,
                                                                 size_t count) const = 0;
  /// Plans keybundles that are formed as a bootstrap forms them, from a key in fft_key_form(), and
  /// then transformed back to coefficients.
  [[nodiscard]] virtual PlannedFourierKeybundle plan_fourier_keybundle(const BootstrapShape& shape,
                                                                       size_t count) const = 0;
};

}  // namespace fhegpu::kernels::bootstrap
