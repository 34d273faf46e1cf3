#pragma once

// A combinational boolean circuit, as it is read from a file in Bristol Fashion or in BLIF.
// docs/reference/netlists.md says what the two readers accept, and mapping.hpp turns a netlist into
// lookups.
//
// Every gate of a file becomes ANDs and XORs of two operands, each of which may be negated. A
// "signal" is a number: 0 is the constant false, the input bits follow, and then the gates.

#include <string>
#include <string_view>
#include <vector>

#include "kernels/core/portable.hpp"

namespace fhegpu::kernels::circuit {

/// A signal or its negation.
struct Literal {
  static Literal of(size_t signal) { return {static_cast<u32>(2 * signal)}; }
  static Literal constant(bool value) { return {value ? 1U : 0U}; }

  [[nodiscard]] u32 signal() const { return code / 2; }
  [[nodiscard]] bool is_negated() const { return code % 2 == 1; }
  [[nodiscard]] Literal negated_if(bool condition) const { return {code ^ (condition ? 1U : 0U)}; }

  u32 code = 0;  ///< Twice the signal, plus 1 for its negation.
};

struct Netlist {
  /// The limits of a file. Its gates are counted as ANDs and XORs of two operands, and its input
  /// bits and its output bits each by themselves.
  static constexpr size_t kMostBytes = size_t{4} << 30;
  static constexpr size_t kMostGates = size_t{1} << 27;
  static constexpr size_t kMostPortBits = size_t{1} << 24;

  struct Gate {
    Literal a;
    Literal b;
    u32 line;  ///< The line of the file that the gate comes from.
    bool is_xor;
  };

  /// A named group of consecutive input or output bits.
  struct Port {
    std::string name;
    size_t bits;
  };

  [[nodiscard]] size_t first_gate() const { return 1 + input_bits; }
  [[nodiscard]] size_t signals() const { return first_gate() + gates.size(); }

  std::vector<Port> input_ports;
  std::vector<Port> output_ports;
  size_t input_bits = 0;
  /// The gates that an output depends on. Each reads two different signals, which come before it
  /// and are not the constant.
  std::vector<Gate> gates;
  std::vector<Literal> outputs;
};

/// Reads the text of a file in either format, which its first word tells. Throws InvalidArgument,
/// with a message that starts with `name` and the line of the mistake.
Netlist parse_netlist(const std::string& name, std::string_view text);

/// Reads a file as parse_netlist() does.
Netlist read_netlist(const std::string& path);

}  // namespace fhegpu::kernels::circuit
