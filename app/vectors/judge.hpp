#pragma once

// The tools of `vectors check`. VectorJudge gives each file its verdict, and JudgedFile has the
// comparisons: word for word where a stage is exact, and otherwise by phase, within a tolerance
// that is set at the false-alarm rate.
//
// Some values of a parameter set are stated by no file. If the user names no set, the functions
// here read them off the ciphertexts where those leave only one possibility. A file that needs a
// value which is still unknown is skipped, so that no guess can fail it.

#include <functional>

#include "app/harness/result.hpp"
#include "app/vectors/stored_files.hpp"

namespace fhegpu::vectors {

/// How much is known of the set that a folder was made with.
enum class Known : std::uint8_t { kShapes, kPlaintextModulus, kWholeSet };

/// Throws Unsupported, which asks for the set, if its plaintext modulus is not known.
void require_plaintext_modulus(Known known);

/// Throws Unsupported, which asks for the set, if the values of its drift technique are not known.
void require_drift(Known known);

/// Returns the plaintext moduli under which the encryption `name`, `lwe_a` or `lwe_b`, holds its
/// message within the set's GLWE noise. There are none if the file is absent.
std::vector<Word> fitting_plaintext_moduli(const StoredVectors& files, const std::string& name,
                                           Word message);

/// Returns the plaintext modulus that more of `lwe_a` and `lwe_b` fit than any other, if there is
/// one.
std::optional<Word> infer_plaintext_modulus(const StoredVectors& files);

/// Returns `set` with the message modulus and the key choice that give `lwe_rand` this many words.
/// Throws Unsupported unless exactly one pair does.
Parameters with_inferred_encoding(const Parameters& set, size_t rand_words);

/// The file that is being judged. A comparison that fails throws WrongResult.
struct JudgedFile {
  std::string stage;
  const std::vector<Word>& words;
  int word_bits = kWordBits;

  /// Compares the file's words with `expected`. `axes` name the positions in a failure's message.
  void require_equal(std::span<const Word> expected,
                     std::vector<harness::Axis> axes = {{"word"}}) const;

  /// Compares phases that were taken from the file. Throws Unsupported if noise of this variance
  /// would let random ones pass. The phase of a GLWE has several `coefficients`, and is reported as
  /// one value: a wrong mask word spoils just those coefficients at which the key has a one.
  void require_phases(std::span<const Word> expected, std::span<const Word> phases, double variance,
                      std::vector<harness::Axis> axes = {{"phase"}}, size_t coefficients = 1) const;
};

/// Collects one result for each file that is judged.
class VectorJudge {
 public:
  using Check = std::function<void(const JudgedFile&)>;

  explicit VectorJudge(const StoredVectors& files) : files_(files) {}

  /// Runs `check` on the ciphertext file `name`, if the folder has it. The file fails if `check`
  /// throws WrongResult, and is skipped if it throws Unsupported.
  void judge(const std::string& name, const std::string& stage, const Check& check);
  /// Runs `check` on words that stand for the file `name`, such as a key's noise, and records its
  /// verdict in the same way.
  void judge(const std::string& name, const JudgedFile& file, const Check& check);

  /// Runs `check` under the folder's conventions. If that throws WrongResult, and it passes under
  /// another rule for `convention`, the diff advises to declare that rule.
  void check_or_advise(Convention convention,
                       const std::function<void(const KeyMaterial&)>& check) const;

  /// Adds a note to the latest result.
  void note(std::string_view text) { results_.back().notes.emplace_back(text); }

  [[nodiscard]] bool has(const std::string& name) const { return files_.find(name) != nullptr; }
  /// Returns a file that the one being judged was made from, as one row of a `List`, which is
  /// LweList or GlweList. Throws Unsupported if the file is absent.
  template <class List = LweList>
  [[nodiscard]] List input(const std::string& name) const {
    const std::vector<Word>& words = words_of_input(name);
    return {words, words.size()};
  }

  [[nodiscard]] const std::vector<harness::CaseResult>& results() const { return results_; }

 private:
  [[nodiscard]] const std::vector<Word>& words_of_input(const std::string& name) const;

  const StoredVectors& files_;
  std::vector<harness::CaseResult> results_;
};

}  // namespace fhegpu::vectors
