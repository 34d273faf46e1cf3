#include "kernels/circuit/builder.hpp"

#include <algorithm>

#include "kernels/circuit/schedule.hpp"
#include "kernels/core/error.hpp"

namespace fhegpu::kernels::circuit {
namespace {

Value value_of(u32 node) {
  Value value;
  value.coefficients[node] = 1;
  return value;
}

}  // namespace

Value& Value::operator+=(const Value& other) {
  for (const auto& [node, coefficient] : other.coefficients) coefficients[node] += coefficient;
  std::erase_if(coefficients, [](const auto& term) { return term.second == 0; });
  constant += other.constant;
  return *this;
}

i64 Value::noise_level() const {
  i64 level = 0;
  for (const auto& [node, coefficient] : coefficients) level += std::abs(coefficient);
  return level;
}

Value operator*(i64 factor, Value value) {
  if (factor == 0) return 0;
  for (auto& [node, coefficient] : value.coefficients) coefficient *= factor;
  value.constant *= factor;
  return value;
}

Range Builder::range(const Value& value) const {
  Range sum{value.constant, value.constant};
  for (const auto& [node, coefficient] : value.coefficients) {
    const auto [least, most] = nodes_[node].range;
    sum.least += coefficient * (coefficient > 0 ? least : most);
    sum.most += coefficient * (coefficient > 0 ? most : least);
  }
  return sum;
}

bool Builder::fits_a_lookup(const Value& value) const {
  const auto [least, most] = range(value);
  return most - least < limits_.plaintext_modulus && value.noise_level() <= limits_.noise_level;
}

Value Builder::input(i64 most) {
  nodes_.push_back({.range = {0, most}});
  return value_of(static_cast<u32>(nodes_.size() - 1));
}

Value Builder::lookup(const Value& value, const std::function<i64(i64)>& function) {
  const i64 p = limits_.plaintext_modulus;
  const auto [least, most] = range(value);
  Range result{function(least), function(least)};
  std::vector<i64> results;
  for (i64 x = least; x <= most; ++x) {
    const i64 y = function(x);
    result = {std::min(result.least, y), std::max(result.most, y)};
    results.push_back(y);
    if (x >= least + p && modulo(y + function(x - p), 2 * p) != 0) {
      throw NoKernel("the circuit looks up a sum with ", most - least + 1,
                     " values, but message_modulus * carry_modulus is ", p);
    }
  }
  if (result.least == result.most) return result.least;
  if (value.noise_level() > limits_.noise_level) {
    throw NoKernel("the circuit has a sum of noise level ", value.noise_level(),
                   ", but max_noise_level is ", limits_.noise_level);
  }

  auto& [shared_results, nodes] = *lookups_.try_emplace(std::move(results)).first;
  const auto [entry, is_new] = nodes.try_emplace(value - least, static_cast<u32>(nodes_.size()));
  if (is_new) nodes_.push_back({result, entry->first, &shared_results});
  return value_of(entry->second);
}

Circuit Builder::finish(std::span<const Value> outputs) const {
  for (const Value& output : outputs) {
    const auto [least, most] = range(output);
    if (least < 0 || most >= limits_.message_modulus || output.noise_level() > 1)
      throw NoKernel("an output of the circuit has a carry, or more than one bootstrap's noise");
  }
  Circuit circuit = schedule(nodes_, outputs, limits_);
  for (const Sum& output : circuit.outputs) {
    // The library lets the outputs overwrite the inputs.
    for (const Term& term : output.terms) {
      if (term.wire < circuit.input_blocks)
        throw Failure("an output of the circuit reads an input");
    }
  }
  return circuit;
}

}  // namespace fhegpu::kernels::circuit
