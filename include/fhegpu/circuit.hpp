// circuit.h for C++20, in the manner of fhegpu.hpp. That C header says what each call does.
//
//     fhegpu::Builder builder(set);
//     const fhegpu::Wire a = builder.input("a", 0, 3), b = builder.input("b", 0, 3);
//     builder.output((2 * a - b).lookup([](int64_t x) { return x > 0 ? x : 0; }));
//     const fhegpu::BuiltCircuitPlan plan(context, builder, count);

#ifndef FHEGPU_CIRCUIT_HPP
#define FHEGPU_CIRCUIT_HPP

#include <algorithm>
#include <bit>
#include <filesystem>
#include <initializer_list>
#include <string_view>

#include "circuit.h"
#include "fhegpu.hpp"

namespace fhegpu {

/// A wire of a Builder, which it keeps alive. Sums with other wires and with constants, and
/// products with constants, are written with the usual operators.
class Wire {
 public:
  Wire(std::shared_ptr<fhegpu_builder> builder, fhegpu_wire wire)
      : builder_(std::move(builder)), wire_(wire) {}

  /// Sets what messages call the wire, and returns it.
  [[nodiscard]] Wire named(const std::string& name) const {
    detail::check(fhegpu_builder_name(builder_.get(), wire_, name.c_str()));
    return *this;
  }

  [[nodiscard]] fhegpu_wire_bounds bounds() const {
    fhegpu_wire_bounds found{};
    detail::check(fhegpu_builder_bounds(builder_.get(), wire_, &found));
    return found;
  }

  /// Returns function(x) for the wire's value x. It calls `function` for each x in its range.
  template <class Function>
  [[nodiscard]] Wire lookup(Function function) const {
    // No set has a longer table, so the library refuses a wider range without its values.
    constexpr size_t kLongestTable = size_t{1} << 17;
    const fhegpu_wire_bounds range = bounds();
    std::vector<std::int64_t> values;
    for (std::int64_t x = range.least; x <= range.most && values.size() < kLongestTable; ++x)
      values.push_back(static_cast<std::int64_t>(function(x)));
    return made_by(fhegpu_builder_lookup, wire_, range.least, values.data(), values.size());
  }

  friend Wire operator+(const Wire& a, const Wire& b) {
    return a.sum({{a.wire_, 1}, {b.wire_, 1}});
  }
  friend Wire operator-(const Wire& a, const Wire& b) {
    return a.sum({{a.wire_, 1}, {b.wire_, -1}});
  }
  friend Wire operator+(const Wire& a, std::int64_t b) { return a.sum({{a.wire_, 1}}, b); }
  friend Wire operator+(std::int64_t a, const Wire& b) { return b + a; }
  friend Wire operator-(const Wire& a, std::int64_t b) { return a - a.sum({}, b); }
  friend Wire operator-(std::int64_t a, const Wire& b) { return b.sum({{b.wire_, -1}}, a); }
  friend Wire operator-(const Wire& a) { return 0 - a; }
  friend Wire operator*(const Wire& a, std::int64_t b) { return a.sum({{a.wire_, b}}); }
  friend Wire operator*(std::int64_t a, const Wire& b) { return b * a; }

  [[nodiscard]] fhegpu_wire get() const { return wire_; }

 private:
  template <class Call, class... Arguments>
  [[nodiscard]] Wire made_by(Call call, const Arguments&... arguments) const {
    fhegpu_wire wire = 0;
    detail::check(call(builder_.get(), arguments..., &wire));
    return {builder_, wire};
  }

  [[nodiscard]] Wire sum(std::initializer_list<fhegpu_term> terms,
                         std::int64_t constant = 0) const {
    return made_by(fhegpu_builder_sum, terms.begin(), terms.size(), constant);
  }

  std::shared_ptr<fhegpu_builder> builder_;
  fhegpu_wire wire_;
};

/// The blocks of a radix integer, least significant first, or the bits of a netlist's ports.
using Wires = std::vector<Wire>;

/// Copies refer to the same netlist.
class Netlist {
 public:
  explicit Netlist(const std::filesystem::path& file)
      : Netlist(detail::create<fhegpu_netlist>(fhegpu_netlist_read, file.c_str())) {}

  static Netlist parse(std::string_view text, const char* name = nullptr) {
    return Netlist(
        detail::create<fhegpu_netlist>(fhegpu_netlist_parse, name, text.data(), text.size()));
  }

  [[nodiscard]] std::vector<fhegpu_port> inputs() const { return ports(fhegpu_netlist_input); }
  [[nodiscard]] std::vector<fhegpu_port> outputs() const { return ports(fhegpu_netlist_output); }
  [[nodiscard]] const fhegpu_netlist* get() const { return handle_.get(); }

 private:
  explicit Netlist(fhegpu_netlist* handle) : handle_(handle, fhegpu_netlist_destroy) {}

  std::vector<fhegpu_port> ports(fhegpu_port (*port)(const fhegpu_netlist*, size_t)) const {
    std::vector<fhegpu_port> all;
    while (port(get(), all.size()).name != nullptr) all.push_back(port(get(), all.size()));
    return all;
  }

  std::shared_ptr<fhegpu_netlist> handle_;
};

/// Copies refer to the same builder.
class Builder {
 public:
  explicit Builder(const fhegpu_parameter_set& set)
      : handle_(detail::create<fhegpu_builder>(fhegpu_builder_create, detail::Sized(set)),
                fhegpu_builder_destroy),
        set_(set) {}

  Wire input(const std::string& name, std::int64_t least, std::int64_t most,
             std::uint32_t noise_level = 1) {
    fhegpu_wire wire = 0;
    detail::check(fhegpu_builder_input(get(), name.c_str(), least, most, noise_level, &wire));
    return {handle_, wire};
  }

  /// Declares the blocks of an integer as the next inputs, and names them "name[0]" and so on.
  Wires input_integer(const std::string& name, std::uint32_t bits) {
    Wires blocks;
    for (size_t bit = 0; bit < bits; bit += bits_per_block()) {
      const std::string index = '[' + std::to_string(blocks.size()) + ']';
      blocks.push_back(input(name + index, 0, largest_block(bits - bit)));
    }
    return blocks;
  }

  /// Declares the netlist's input bits as the next inputs.
  Wires inputs_of(const Netlist& netlist) {
    Wires bits;
    for (const fhegpu_port& port : netlist.inputs()) {
      for (size_t bit = 0; bit < port.bits; ++bit) bits.push_back(input(port.name, 0, 1));
    }
    return bits;
  }

  Wire constant(std::int64_t value) {
    fhegpu_wire wire = 0;
    detail::check(fhegpu_builder_sum(get(), nullptr, 0, value, &wire));
    return {handle_, wire};
  }

  /// Returns the blocks of `value` modulo 2^bits.
  Wires constant_integer(std::uint64_t value, std::uint32_t bits) {
    Wires blocks;
    for (size_t bit = 0; bit < bits; bit += bits_per_block(), value >>= bits_per_block())
      blocks.push_back(constant(static_cast<std::int64_t>(value) & largest_block(bits - bit)));
    return blocks;
  }

  /// Returns the results of an operation on `operands`, whose blocks it takes one after another.
  Wires apply(const fhegpu_circuit& circuit, std::initializer_list<Wires> operands) {
    constexpr size_t kMostResults = 512;
    std::vector<fhegpu_wire> blocks;
    for (const Wires& operand : operands) append(operand, blocks);
    std::vector<fhegpu_wire> results(kMostResults);
    size_t count = results.size();
    detail::check(fhegpu_builder_apply(get(), detail::Sized(circuit), blocks.data(), blocks.size(),
                                       results.data(), &count));
    return wires_of({results.data(), count});
  }
  Wires apply(fhegpu_circuit_kind kind, std::uint32_t bits, std::initializer_list<Wires> operands) {
    return apply(fhegpu_circuit{0, kind, bits, 0}, operands);
  }

  /// Returns the netlist's output bits.
  Wires apply(const Netlist& netlist, const Wires& inputs) {
    std::vector<fhegpu_wire> bits;
    append(inputs, bits);
    std::vector<fhegpu_wire> outputs;
    for (const fhegpu_port& port : netlist.outputs()) outputs.resize(outputs.size() + port.bits);
    detail::check(fhegpu_builder_netlist(get(), netlist.get(), bits.data(), bits.size(),
                                         outputs.data(), outputs.size()));
    return wires_of(outputs);
  }

  void output(const Wire& wire, std::uint32_t noise_level = 1) {
    detail::check(fhegpu_builder_output(get(), wire.get(), noise_level));
  }
  void output(const Wires& wires) {
    for (const Wire& wire : wires) output(wire);
  }

  [[nodiscard]] const fhegpu_parameter_set& set() const { return set_; }
  [[nodiscard]] const fhegpu_builder* get() const { return handle_.get(); }
  [[nodiscard]] fhegpu_builder* get() { return handle_.get(); }

 private:
  [[nodiscard]] size_t bits_per_block() const { return std::countr_zero(set_.message_modulus); }
  [[nodiscard]] std::int64_t largest_block(size_t bits_left) const {
    return (std::int64_t{1} << std::min(bits_per_block(), bits_left)) - 1;
  }

  static void append(const Wires& wires, std::vector<fhegpu_wire>& handles) {
    for (const Wire& wire : wires) handles.push_back(wire.get());
  }

  [[nodiscard]] Wires wires_of(std::span<const fhegpu_wire> handles) const {
    Wires wires;
    for (const fhegpu_wire wire : handles) wires.emplace_back(handle_, wire);
    return wires;
  }

  std::shared_ptr<fhegpu_builder> handle_;
  fhegpu_parameter_set set_;
};

struct BuiltCircuitPlan : CiphertextPlan {
  BuiltCircuitPlan(const Context& context, const Builder& builder, size_t count,
                   const fhegpu_plan_options& options = {}, size_t wire_bytes = 0)
      : CiphertextPlan(
            // The builder has the set already.
            [](const fhegpu_context* owner, const fhegpu_parameter_set* /*set*/,
               const auto&... rest) { return fhegpu_plan_built_circuit(owner, rest...); },
            context, builder.set(), builder.get(), count, wire_bytes, detail::Sized(options)) {}

  [[nodiscard]] fhegpu_circuit_size size() const { return fhegpu_plan_circuit_size(get()); }
  [[nodiscard]] double log2_failure_probability(double log2_p_fail = 0) const {
    return fhegpu_plan_log2_failure_probability(get(), log2_p_fail);
  }

  void run(const Key& keyswitch_key, const Key& bootstrap_key, Input inputs, Output outputs,
           Workspace workspace) const {
    detail::check(fhegpu_run_circuit(get(), keyswitch_key.get(), bootstrap_key.get(),
                                     checked("inputs", inputs), checked("outputs", outputs),
                                     workspace));
  }
};

}  // namespace fhegpu

#endif
