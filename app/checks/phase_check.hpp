#pragma once

#include "app/checks/noise_check.hpp"
#include "app/harness/operation.hpp"

namespace fhegpu::ops {

/// What the phase of output `ciphertext` would be without noise.
struct ExpectedPhase {
  size_t ciphertext;
  Word phase;
  bool random_table = false;  ///< Whether its table was a random GLWE, and not a lookup table.
};

/// Of one output of a bootstrap under `key`, which a keyswitch has followed if that is the small
/// one. The limit holds for any input and table, so it is wider than that of a variance check.
NoiseModel output_noise(const KeyMaterial& keys, KeyChoice key, Product product);

/// The distance from their noiseless phases within which all of `count` bootstrap outputs under
/// `key` lie, whatever the inputs and tables. Empty if the set is so noisy that it would tell
/// nothing.
std::optional<Word> phase_tolerance(const KeyMaterial& keys, KeyChoice key, Product product,
                                    size_t count);

/// Of the error with which a sum of outputs reaches the next blind rotation, after the switches
/// that come between.
double mean_square_at_rotation(const KeyMaterial& keys, double variance_of_sum);

/// How far a circuit's phases may be from their values.
struct CircuitBounds {
  Word wire_tolerance;
  /// A lookup gives the right value if the phase of its sum is within this.
  Word sum_margin;
  /// Whether the noise model promises every lookup's value, whatever the keys and tables.
  bool lookups_are_sure;
};

/// For `count` wires. Throws Unsupported if the noise of one wire or one lookup can change a value.
CircuitBounds circuit_bounds(const KeyMaterial& keys, Product product, size_t count);

/// Throws WrongResult if a word of output `ciphertext` was never written.
void require_written(const Job& job, std::span<const Word> lwe, size_t ciphertext);

/// The phase of such an output.
Word written_phase(const Job& job, std::span<const Word> lwe, size_t ciphertext,
                   std::span<const Word> secret);

/// The same for every output.
std::vector<Word> read_phases(const Job& job, std::span<const Word> secret);

/// Checks bootstrapped ciphertexts under `key`: all words are written, every phase error is within
/// its bound, and their variance is within the limit. Returns false if the set is so noisy that
/// phases say nothing. Lookup tables with small values, in turns, get a sharper variance limit.
[[nodiscard]] bool check_phases(const Job& job, const KeyMaterial& keys, KeyChoice key,
                                std::span<const ExpectedPhase> expected, Inspection& inspection,
                                double largest_table_value = kLargestTableValue);

/// The phase errors of a bootstrap's outputs, apart by their kind of table, as the limits differ.
struct BootstrapErrors {
  /// `phases` are those of all outputs. `conditions` are those of the lookup tables.
  BootstrapErrors(const KeyMaterial& keys, BootstrapConditions conditions,
                  std::span<const ExpectedPhase> expected, std::span<const Word> phases);

  ErrorSample random_tables{.subject = "outputs of random tables"};
  ErrorSample lookup_tables{.subject = "outputs of lookup tables"};
};

/// Compares output ciphertext positions[i] with expected[i], word for word.
void check_ciphertexts(const std::string& stage, const Job& job, std::span<const size_t> positions,
                       const LweList& expected);

}  // namespace fhegpu::ops
