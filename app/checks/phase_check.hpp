#pragma once

// Checks of output ciphertexts, most of them by phase: the body minus the mask times the secret
// key, which is the message plus noise.
//
// The words of a bootstrap's output cannot be predicted if the backend uses an FFT, or is a black
// box with evaluation keys of its own. Their phase can: it is the table's coefficient at the
// rotation that the input selects, plus noise. A wrong rotation, table, key or index moves the
// phase far away, and lost precision raises the variance of its error. Every tolerance is as many
// standard deviations of the noise model as noise::kFalseAlarmRate asks for, so a correct kernel
// fails a check no more often than that. Where the noise is so large that wrong outputs would pass
// too, the functions say so and do not pass them.

#include "app/checks/noise_check.hpp"
#include "app/harness/operation.hpp"

namespace fhegpu::checks {

/// What the phase of output `ciphertext` would be without noise.
struct ExpectedPhase {
  size_t ciphertext;
  Word phase;
  bool random_table = false;  ///< Whether its table had random words, and was not a lookup table.
};

/// Returns the noise model of one bootstrap output under `key`. If that is the small key, a
/// keyswitch has followed the bootstrap, and its noise is included. The model's limit holds for any
/// input and table, so it suits single phases; a check of their variance uses a lower one.
noise::NoiseModel output_noise(const KeyMaterial& keys, KeyChoice key, noise::Product product);

/// Returns the distance from their noiseless phases within which all of `count` bootstrap outputs
/// under `key` lie, whatever the inputs and tables. The result is empty if the set is so noisy that
/// the distance would tell nothing.
std::optional<Word> phase_tolerance(const KeyMaterial& keys, KeyChoice key, noise::Product product,
                                    size_t count);

/// Returns the mean square of the error with which a sum of bootstrap outputs reaches the next
/// blind rotation: the sum's own variance, plus what the modulus switch and any keyswitch before it
/// add.
double mean_square_at_rotation(const KeyMaterial& keys, double variance_of_sum);

/// Throws WrongResult if a part of `lwe`, which is output number `ciphertext`, still holds the
/// poison that the output was filled with before the run. A phase alone would miss an unwritten
/// mask word whose key bit is zero. It fails only on 64 bits of poison, which a correct output has
/// by chance far more rarely than the false-alarm rate.
void require_written(const backends::Job& job, std::span<const Word> lwe, size_t ciphertext);

/// Returns the phase of `lwe` under `secret`, after require_written() has passed it.
Word written_phase(const backends::Job& job, std::span<const Word> lwe, size_t ciphertext,
                   std::span<const Word> secret);

/// Returns the written_phase() of every output ciphertext of the job.
std::vector<Word> read_phases(const backends::Job& job, std::span<const Word> secret);

/// Checks bootstrapped ciphertexts under `key`: all words are written, every phase error is within
/// its bound, and the errors' variance is within the limit. The bound catches a wrong value, and
/// the variance a kernel that decrypts correctly but has used up noise margin. Returns false if the
/// set is so noisy that phases say nothing. A smaller `largest_table_value`, in turns, gives the
/// outputs of lookup tables a sharper variance limit.
[[nodiscard]] bool check_phases(const backends::Job& job, const KeyMaterial& keys, KeyChoice key,
                                std::span<const ExpectedPhase> expected,
                                harness::Inspection& inspection,
                                double largest_table_value = noise::kLargestTableValue);

/// The phase errors of a bootstrap's outputs, in one sample for each kind of table, because the two
/// kinds have different variance limits.
struct BootstrapErrors {
  /// `phases` has the phase of every output row. `conditions` describe the lookup tables, and the
  /// conditions of the random tables are derived from them.
  BootstrapErrors(const KeyMaterial& keys, noise::BootstrapConditions conditions,
                  std::span<const ExpectedPhase> expected, std::span<const Word> phases);

  /// Returns the sample that `noise` studies. That is the one of random tables, unless the backend
  /// takes none.
  [[nodiscard]] const ErrorSample& to_study() const {
    return random_tables.errors.empty() ? lookup_tables : random_tables;
  }

  ErrorSample random_tables{.subject = "outputs of random tables"};
  ErrorSample lookup_tables{.subject = "outputs of lookup tables"};
};

/// Compares output ciphertext positions[i] with expected[i], word for word, and throws WrongResult
/// under the name `stage`. It is for operations whose result is exactly defined.
void check_ciphertexts(const std::string& stage, const backends::Job& job,
                       std::span<const size_t> positions, const LweList& expected);

/// Why a case is skipped if none of its outputs can be compared.
inline constexpr const char* kTooNoisyToCheck = "the set is too noisy for any output to be checked";

/// Throws WrongResult if a row of the output that no item names has been written. This catches a
/// kernel that ignores its output indices, or clears the whole array. A row has `width` words.
void check_unnamed_rows(const backends::Job& job, const backends::IndexArray& output_indices,
                        size_t width);

/// Throws WrongResult unless each output in `expected` is written, and has its phase within the
/// tolerance. It judges no variance, so the errors need not be independent.
void compare_each_phase(const backends::Job& job, std::span<const Word> secret,
                        std::span<const ExpectedPhase> expected, Word tolerance);

/// Returns the strength of compare_each_phase() in bits: random outputs pass it once in 2^bits
/// times. An output whose expected phase is near zero counts for nothing, since a kernel that
/// writes only zeros would pass for it.
double checked_bits(std::span<const ExpectedPhase> expected, Word tolerance);

/// The whole check of a bootstrap's outputs under `key`, which also counts the bits that it checks.
/// It calls check_phases(), except in a further call (a brief inspection), whose errors need not be
/// independent samples: there it only compares each phase. Returns false
/// if the set is so noisy that phases say nothing.
[[nodiscard]] bool check_bootstrapped(const backends::Job& job, const KeyMaterial& keys,
                                      KeyChoice key, std::span<const ExpectedPhase> expected,
                                      harness::Inspection& inspection,
                                      double largest_table_value = noise::kLargestTableValue);

/// Some items of a bootstrap task, which the reference has taken as far as the blind rotation:
/// through any keyswitch, any drift reduction and the modulus switch. Those stages are exact and
/// cheap. With the secret key, their degrees give each output's noiseless phase without a rotation.
struct BootstrapSample {
  /// Samples the items `chosen` of the task, which must outlive the sample.
  BootstrapSample(const backends::BootstrapTask& of, std::vector<size_t> chosen)
      : BootstrapSample(of, std::move(chosen), of.input_indices) {}

  /// Samples the task as if it had these input indices.
  BootstrapSample(const backends::BootstrapTask& of, std::vector<size_t> chosen,
                  const backends::IndexArray& input_indices);

  /// Returns the noiseless phases of the items' outputs, under the task's index arrays or others.
  [[nodiscard]] std::vector<ExpectedPhase> phases() const {
    return phases(task.table_indices, task.output_indices);
  }
  [[nodiscard]] std::vector<ExpectedPhase> phases(const backends::IndexArray& table_indices,
                                                  const backends::IndexArray& output_indices) const;

  [[nodiscard]] KeyChoice output_key() const {
    return task.keyswitches_last() ? KeyChoice::kSmall : KeyChoice::kLarge;
  }

  /// Returns the ciphertexts that the modulus switch starts from.
  [[nodiscard]] const LweList& before_switch() const {
    return reduced.count() > 0 ? reduced : small;
  }

  const backends::BootstrapTask& task;
  std::vector<size_t> items;
  LweList small;       ///< Each item's input, after any keyswitch.
  LweList reduced;     ///< `small` after the drift technique; empty if the set lacks that.
  DegreeList degrees;  ///< The result of the modulus switch.
};

/// Throws Unsupported unless all of `count` inputs reach the right entry of their tables, except
/// with the probability of a false alarm. A black box may round in its own way, so it can be judged
/// only if no rounding changes that entry. An input may be a bootstrap's output, and may pass
/// through a keyswitch.
void require_decryptable(const KeyMaterial& keys, bool with_keyswitch, size_t count);

/// Checks the keyswitch of a black box, whose key the reference does not have. The output of each
/// of `items` must have its input's phase within the noise. Unless the inspection is brief, the
/// errors' variance must also be within the limit.
void check_keyswitch_phases(const backends::KeyswitchTask& task, std::span<const size_t> items,
                            const backends::Job& job, harness::Inspection& inspection);

/// Notes in the result that only decryption and noise were checked, and how much noise was found.
void note_black_box(const harness::NoiseResult& noise, harness::Inspection& inspection);

}  // namespace fhegpu::checks
