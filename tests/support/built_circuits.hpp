#pragma once

// Runs circuits of the public builder under encryption, on any context.

#include "app/model/keys.hpp"
#include "fhegpu/circuit.hpp"

namespace fhegpu::test {

/// The keys of a built-in set in a context, with the means to encrypt and decrypt.
class CircuitRunner {
 public:
  explicit CircuitRunner(const Context& context, const std::string& set_name = "toy");

  [[nodiscard]] Builder builder() const;
  /// Returns the words of one ciphertext.
  [[nodiscard]] size_t row_words() const;
  [[nodiscard]] std::vector<Word> encrypt(std::span<const std::int64_t> values) const;
  /// Returns the values modulo 2p.
  [[nodiscard]] std::vector<std::int64_t> decrypt(std::span<const Word> lwes) const;

  /// Runs a plan with a scratch that is `extra_bytes` larger than the plan asks for.
  void run(const BuiltCircuitPlan& plan, Input inputs, Output outputs,
           size_t extra_bytes = 0) const;
  /// Returns the outputs of `instances` instances of the builder's circuit.
  [[nodiscard]] std::vector<std::int64_t> outputs_of(const Builder& builder,
                                                     const std::vector<std::int64_t>& inputs,
                                                     size_t instances = 1) const;

 private:
  Context context_;
  SharedKeys keys_;
  Key switching_;
  Key rotating_;
};

/// Shows that a batch in chunks gives the right outputs, wherever they lie among the inputs.
void check_chunks_in_place(const Context& context, const std::string& set_name);

}  // namespace fhegpu::test
