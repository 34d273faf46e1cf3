#pragma once

#include "app/harness/operation.hpp"
#include "app/ops/noise_check.hpp"

namespace fhegpu::ops {

/// What the phase of output `ciphertext` would be without noise.
struct ExpectedPhase {
  size_t ciphertext;
  Word phase;
};

/// Of a bootstrap's output under `key`, which a keyswitch has followed if that is the small one.
NoiseModel output_noise(const KeySource& keys, KeyChoice key, Product product);

/// The distance from their noiseless phases within which all of `count` bootstrap outputs under
/// `key` lie, whatever the inputs and tables. Empty if the set is so noisy that it would tell
/// nothing.
std::optional<Word> phase_tolerance(const KeySource& keys, KeyChoice key, Product product,
                                    size_t count);

/// The phase of every output. Throws WrongResult if a word was never written.
std::vector<Word> read_phases(const Job& job, std::span<const Word> secret);

/// Checks bootstrapped ciphertexts under `key`: all words are written, every phase error is within
/// its bound, and their variance is within the limit. Returns false if the set is so noisy that
/// phases say nothing.
[[nodiscard]] bool check_phases(const Job& job, const KeySource& keys, KeyChoice key,
                                std::span<const ExpectedPhase> expected, Inspection& inspection);

/// Compares output ciphertext positions[i] with expected[i], word for word.
void check_ciphertexts(const std::string& stage, const Job& job, std::span<const size_t> positions,
                       const LweList& expected);

}  // namespace fhegpu::ops
