#pragma once

// The backend that stands for a design which fhegpu cannot call, such as one in a simulator or on
// an FPGA. It plans a task as if for a plugin that has every operation and runs none. That shows
// which keys the task needs and what shape its output has, with no code for any single operation.
// Its job's output is whatever words it is handed, so the operation's own check can judge them.

#include "app/backends/backend.hpp"
#include "app/backends/plugin/loading.hpp"

namespace fhegpu::vectors {

/// An array of a batch, as its file has it.
struct BatchArray {
  std::string name;
  size_t word_bytes;  ///< 4 or 8. A 128-bit word is two words, the low half first.
  std::vector<size_t> shape;
  std::string bytes{};  ///< The little-endian words.

  [[nodiscard]] size_t words() const;
};

/// The names that the inputs and the keys of any task can have.
inline constexpr std::array<std::string_view, 11> kBatchArrayNames{
    "inputs",        "input_indices", "output_indices", "tables",
    "table_indices", "keyswitch_key", "bootstrap_key",  "ggsw",
    "drift_key",     "packing_key",   "squashing_key"};

/// Returns the arrays of a task that are no keys. For a task that draws its outputs from a seed,
/// the input is that seed. Throws Unsupported if they are too large to copy.
std::vector<BatchArray> inputs_of(const backends::Task& task, int torus_bits);

/// Returns the numbers that a task depends on besides its arrays and the options of its case.
std::map<std::string, size_t> arguments_of(const backends::Task& task);

class OfflineBackend final : public backends::Backend {
 public:
  /// `declared` has the design's conventions and declarations, and no functions.
  explicit OfflineBackend(const fhegpu_plugin& declared);

  /// Returns the keys that the task needs.
  std::vector<BatchArray> keys_of(const backends::Task& task);
  /// Returns the task's output without its words.
  BatchArray output_of(const backends::Task& task);

  /// Sets the words that the next job will give as its output. Any later task is refused.
  void answer_with(std::string bytes) { answer_ = std::move(bytes); }

  using backends::Backend::prepare;
  std::unique_ptr<backends::Job> prepare(const backends::Task& task, const std::string& variant,
                                         backends::JobArrays arrays) override;

  [[nodiscard]] std::string name() const override { return "files"; }
  [[nodiscard]] std::vector<std::string> variants() const override;
  [[nodiscard]] std::vector<std::string> variants_for(const Parameters& /*set*/) const override {
    return variants();
  }
  [[nodiscard]] GroupOrder group_order() const override;
  [[nodiscard]] Conventions conventions() const override;
  [[nodiscard]] BackendTraits traits() const override;

 private:
  std::unique_ptr<backends::Job> idle_job(const backends::Task& task, backends::JobArrays arrays);
  backends::Launch plan(const backends::Stage& stage, const std::string& variant,
                        backends::JobArrays& arrays) override;

  fhegpu_plugin plugin_;
  backends::plugin::State state_;
  std::optional<std::string> answer_;
};

}  // namespace fhegpu::vectors
