#pragma once

// The name of a case, by which results are labelled, matched between runs and replayed.

#include <optional>
#include <string>

#include "app/model/words.hpp"

namespace fhegpu::harness {

/// Everything that, with a seed, determines a case's inputs. Each member corresponds to an option
/// of the command line, and is empty if the operation has no such option.
struct CaseId {
  std::string op;
  std::string params{};  ///< The set's name; empty if the operation takes no keys.
  std::string kind{};
  size_t batch = 1;
  std::optional<int> log_size{};
  std::optional<size_t> element_bytes{};
  std::optional<bool> in_place{};
  std::optional<int> bits{};        ///< The width of a circuit's integers.
  std::optional<Word> bound{};      ///< The exclusive upper bound of random integers.
  std::optional<size_t> streams{};  ///< How many streams each run the batch, if more than one do.
  std::string netlist{};            ///< The file of `--circuit`, as the user spelled it.

  auto operator<=>(const CaseId&) const = default;

  /// Describes everything but the operation and the batch, for people.
  [[nodiscard]] std::string subject() const;
  /// Describes the whole case: the operation, the subject and the batch.
  [[nodiscard]] std::string label() const;
  /// Returns the options that select this case, given those that select its set.
  [[nodiscard]] std::string options(const std::string& set_options) const;
};

/// Returns `text` as one word of a shell command, in quotes if it needs them.
std::string shell_word(const std::string& text);

}  // namespace fhegpu::harness
