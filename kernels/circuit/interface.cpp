// The functions of fhegpu/circuit.h that build a circuit. They check a caller's arguments, keep the
// Value behind each of its wires, and put its names for them into the Builder's refusals.

#include <atomic>
#include <ranges>
#include <sstream>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "fhegpu/circuit.h"
#include "kernels/api/c_calls.hpp"
#include "kernels/api/parameter_set.hpp"
#include "kernels/circuit/circuit_plan.hpp"
#include "kernels/circuit/kinds.hpp"
#include "kernels/circuit/mapping.hpp"

using namespace fhegpu::kernels;
using namespace fhegpu::kernels::circuit;

namespace {

/// The limit on every number of a circuit, with which no product or sum of two overflows.
constexpr i64 kLargestNumber = i64{1} << 30;
constexpr Range kNumbers{-kLargestNumber, kLargestNumber};

void require_number(const char* name, i64 number) {
  if (!Range{number, number}.lies_within(kNumbers))
    throw InvalidArgument(name, ": has ", number, "; expected -2^30 to 2^30");
}

/// Returns a caller's array, which may be null only if it is empty.
template <class Element>
std::span<Element> checked_array(const char* name, Element* array, size_t count) {
  if (count > 0) require_not_null(array, name);
  return {array, count};
}

void require_count(const char* name, size_t count, size_t expected, const char* what) {
  if (count != expected) throw InvalidArgument(name, ": is ", count, ", but ", what, " ", expected);
}

fhegpu_port port_of(const std::vector<Netlist::Port>& ports, size_t index) {
  return index < ports.size() ? fhegpu_port{ports[index].name.c_str(), ports[index].bits}
                              : fhegpu_port{};
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the C interface names these two.

struct fhegpu_netlist {
  Netlist netlist;
};

struct fhegpu_builder {
  explicit fhegpu_builder(const fhegpu_parameter_set* given)
      : builder(std::make_from_tuple<Builder>(builder_limits_of(given))), set(read_set(given)) {}

  /// Returns a new wire. Its top half is this builder's serial number, and the rest its index.
  fhegpu_wire add(Value value) {
    value.bounds = builder.range(value);
    values_.push_back(std::move(value));
    return u64{serial_} << 32 | (values_.size() - 1);
  }

  void add_all(Blocks values, fhegpu_wire* wires) {
    for (Value& value : values) *wires++ = add(std::move(value));
  }

  /// Returns a caller's wire. `argument` is what the C function calls it.
  [[nodiscard]] const Value& value_of(const char* argument, fhegpu_wire wire) const {
    if (wire >> 32 != serial_ || index_of(wire) >= values_.size())
      throw InvalidArgument(argument, ": has a wire that is not of this builder");
    return values_[index_of(wire)];
  }

  /// Returns the values of a caller's wires, each of which must lie within its range.
  [[nodiscard]] Blocks values_within(const char* argument, const fhegpu_wire* wires,
                                     const std::vector<Range>& ranges) {
    Blocks values;
    for (const fhegpu_wire wire : checked_array(argument, wires, ranges.size())) {
      const Range allowed = ranges[values.size()];
      const Value& value = values.emplace_back(value_of(argument, wire));
      if (!value.bounds.lies_within(allowed)) {
        throw InvalidArgument(argument, "[", values.size() - 1, "]: ", describe(wire),
                              "; expected ", allowed.least, " to ", allowed.most);
      }
      // The operation may have to refresh the wire, which is tried here, where its name is known.
      naming(wire, [&] { return builder.refreshed(value, builder.limits().noise_level); });
    }
    return values;
  }

  void name(fhegpu_wire wire, const char* name) {
    const Value& value = value_of("wire", wire);
    names_[index_of(wire)] = name;
    if (value.terms.size() == 1 && value.terms[0].coefficient == 1 && value.constant == 0)
      node_names_.try_emplace(value.terms[0].wire, name);
  }

  /// Returns the wire's name and its range. One without a name gets those of its first terms.
  [[nodiscard]] std::string describe(fhegpu_wire wire) const {
    constexpr size_t kMostTerms = 8;
    const Value& value = values_[index_of(wire)];
    std::ostringstream text;
    if (const auto name = names_.find(index_of(wire)); name != names_.end()) {
      text << "wire \"" << name->second << '"';
    } else {
      text << "an unnamed wire, ";
      for (const auto& [node, coefficient] : value.terms | std::views::take(kMostTerms)) {
        const auto known = node_names_.find(node);
        if (coefficient != 1) text << coefficient << " * ";
        text << (known == node_names_.end() ? "(unnamed)" : known->second) << " + ";
      }
      text << (value.terms.size() > kMostTerms ? "..." : std::to_string(value.constant)) << ',';
    }
    text << " is from " << value.bounds.least << " to " << value.bounds.most;
    return text.str();
  }

  /// Returns make(), and says that it was `wire` that the set had no room for if that throws.
  template <class Make>
  Value naming(fhegpu_wire wire, const Make& make) const {
    try {
      return make();
    } catch (const NoKernel& error) {
      throw NoKernel("", describe(wire), ": ", error.what());
    }
  }

  /// Returns whether a ciphertext of the set can tell the numbers of a range apart.
  [[nodiscard]] bool can_hold(Range range) const {
    if (range.size() < 1) return false;
    return builder.has_gates() ? range.lies_within({0, 1})
                               : range.size() <= 2 * builder.limits().plaintext_modulus;
  }

  /// Says which ranges can_hold() accepts.
  [[nodiscard]] std::string what_it_holds() const {
    if (builder.has_gates()) return "a ciphertext of a boolean set holds 0 or 1";
    return "a ciphertext of the set holds 1 to " +
           std::to_string(2 * builder.limits().plaintext_modulus) + " numbers";
  }

  void require_noise_level(u32 level) const {
    require_range("noise_level", level, 1, checked_set(&set).max_noise_level,
                  "that is the set's max_noise_level");
  }

  Builder builder;
  fhegpu_parameter_set set;
  Blocks outputs;

 private:
  static u32 index_of(fhegpu_wire wire) { return static_cast<u32>(wire); }

  inline static std::atomic<u32> builders_made_ = 0;

  u32 serial_ = ++builders_made_;
  std::deque<Value> values_;
  std::unordered_map<u32, std::string> names_;       ///< By the wire's index.
  std::unordered_map<u32, std::string> node_names_;  ///< By the node that a named wire equals.
};

// NOLINTEND(readability-identifier-naming)

namespace {

/// The body of a C function that takes a builder: it runs call(), once that is known not to be
/// null.
template <class Call>
fhegpu_status with_builder(const fhegpu_builder* builder, const Call& call) {
  return status_of([&] {
    require_not_null(builder, "builder");
    call();
  });
}

/// The body of a C function that stores in `*wire` a new wire for the value that make() returns.
template <class Make>
fhegpu_status new_wire(fhegpu_builder* builder, fhegpu_wire* wire, const Make& make) {
  return with_builder(builder, [&] {
    require_not_null(wire, "wire");
    *wire = builder->add(make());
  });
}

}  // namespace

fhegpu_status fhegpu_builder_create(const fhegpu_parameter_set* set, fhegpu_builder** builder) {
  return create(builder, "builder", [&] { return new fhegpu_builder(set); });
}

void fhegpu_builder_destroy(fhegpu_builder* builder) { delete builder; }

fhegpu_status fhegpu_builder_input(fhegpu_builder* builder, const char* name, int64_t least,
                                   int64_t most, uint32_t noise_level, fhegpu_wire* wire) {
  const fhegpu_status status = new_wire(builder, wire, [&] {
    require_number("least", least);
    require_number("most", most);
    builder->require_noise_level(noise_level);
    if (!builder->can_hold({least, most})) {
      throw InvalidArgument("input \"", name == nullptr ? "" : name, "\": is from ", least, " to ",
                            most, ", but ", builder->what_it_holds());
    }
    return builder->builder.input({least, most}, std::min<u32>(noise_level, kLargestNumber));
  });
  if (status.code != FHEGPU_OK || name == nullptr) return status;
  return fhegpu_builder_name(builder, *wire, name);
}

fhegpu_status fhegpu_builder_sum(fhegpu_builder* builder, const fhegpu_term* terms,
                                 size_t term_count, int64_t constant, fhegpu_wire* wire) {
  return new_wire(builder, wire, [&] {
    require_number("constant", constant);
    Value sum = constant;
    i64 noise_level = 0;
    for (const auto& [term, coefficient] : checked_array("terms", terms, term_count)) {
      require_number("terms", coefficient);
      const Value addend = coefficient * builder->value_of("terms", term);
      sum += addend;
      noise_level += builder->builder.noise_level(addend);
      if (!sum.bounds.lies_within(kNumbers) || noise_level > kLargestNumber ||
          std::abs(sum.constant) > kLargestNumber) {
        throw NoKernel("terms: ", builder->describe(term), ", and times ", coefficient,
                       " takes the sum or its noise level past 2^30");
      }
    }
    return sum;
  });
}

fhegpu_status fhegpu_builder_lookup(fhegpu_builder* builder, fhegpu_wire input, int64_t first,
                                    const int64_t* values, size_t value_count, fhegpu_wire* wire) {
  return new_wire(builder, wire, [&] {
    require_number("first", first);
    const std::span table = checked_array("values", values, value_count);
    const auto function = [&](i64 x) {
      if (x < first || std::cmp_greater_equal(x - first, table.size()))
        throw InvalidArgument("values: has none for ", x, ", but ", builder->describe(input));
      require_number("values", table[x - first]);
      return table[x - first];
    };
    const Value& value = builder->value_of("input", input);
    return builder->naming(input, [&] { return builder->builder.lookup(value, function); });
  });
}

fhegpu_status fhegpu_builder_apply(fhegpu_builder* builder, const fhegpu_circuit* circuit,
                                   const fhegpu_wire* operands, size_t operand_count,
                                   fhegpu_wire* results, size_t* result_count) {
  return with_builder(builder, [&] {
    require_not_null(results, "results");
    require_not_null(result_count, "result_count");
    const fhegpu_circuit request = read_request(circuit);
    const std::vector<Range> ranges = operand_ranges(request, builder->builder.limits());
    require_count("operand_count", operand_count, ranges.size(), "the operation takes");
    Blocks blocks =
        apply(builder->builder, request, builder->values_within("operands", operands, ranges));
    if (*result_count < blocks.size())
      require_count("result_count", *result_count, blocks.size(), "the operation gives");
    *result_count = blocks.size();
    builder->add_all(std::move(blocks), results);
  });
}

fhegpu_status fhegpu_builder_output(fhegpu_builder* builder, fhegpu_wire wire,
                                    uint32_t noise_level) {
  return with_builder(builder, [&] {
    const Value& value = builder->value_of("wire", wire);
    builder->require_noise_level(noise_level);
    builder->outputs.push_back(builder->naming(wire, [&] {
      if (!builder->can_hold(value.bounds))
        throw NoKernel("it cannot be an output, since ", builder->what_it_holds());
      return builder->builder.refreshed(value, noise_level);
    }));
  });
}

fhegpu_status fhegpu_builder_name(fhegpu_builder* builder, fhegpu_wire wire, const char* name) {
  return with_builder(builder, [&] {
    require_not_null(name, "name");
    builder->name(wire, name);
  });
}

fhegpu_status fhegpu_builder_bounds(const fhegpu_builder* builder, fhegpu_wire wire,
                                    fhegpu_wire_bounds* bounds) {
  return with_builder(builder, [&] {
    require_not_null(bounds, "bounds");
    const Value& value = builder->value_of("wire", wire);
    *bounds = {value.bounds.least, value.bounds.most, builder->builder.noise_level(value)};
  });
}

fhegpu_status fhegpu_netlist_read(const char* path, fhegpu_netlist** netlist) {
  return create(netlist, "netlist", [&] {
    require_not_null(path, "path");
    return new fhegpu_netlist{read_netlist(path)};
  });
}

fhegpu_status fhegpu_netlist_parse(const char* name, const char* text, size_t bytes,
                                   fhegpu_netlist** netlist) {
  return create(netlist, "netlist", [&] {
    checked_array("text", text, bytes);
    return new fhegpu_netlist{parse_netlist(name == nullptr ? "text" : name, {text, bytes})};
  });
}

void fhegpu_netlist_destroy(fhegpu_netlist* netlist) { delete netlist; }

fhegpu_port fhegpu_netlist_input(const fhegpu_netlist* netlist, size_t index) {
  return netlist == nullptr ? fhegpu_port{} : port_of(netlist->netlist.input_ports, index);
}

fhegpu_port fhegpu_netlist_output(const fhegpu_netlist* netlist, size_t index) {
  return netlist == nullptr ? fhegpu_port{} : port_of(netlist->netlist.output_ports, index);
}

fhegpu_status fhegpu_builder_netlist(fhegpu_builder* builder, const fhegpu_netlist* netlist,
                                     const fhegpu_wire* inputs, size_t input_count,
                                     fhegpu_wire* outputs, size_t output_count) {
  return with_builder(builder, [&] {
    require_not_null(netlist, "netlist");
    require_not_null(outputs, "outputs");
    const Netlist& gates = netlist->netlist;
    require_count("input_count", input_count, gates.input_bits, "the netlist takes");
    require_count("output_count", output_count, gates.outputs.size(), "the netlist gives");
    const Blocks bits =
        builder->values_within("inputs", inputs, std::vector(input_count, Range{0, 1}));
    builder->add_all(apply(builder->builder, gates, bits), outputs);
  });
}

fhegpu_status fhegpu_plan_built_circuit(const fhegpu_context* context,
                                        const fhegpu_builder* builder, size_t count,
                                        size_t wire_bytes, const fhegpu_plan_options* options,
                                        fhegpu_plan** plan) {
  return create_plan(plan, nullptr, [&] {
    require_not_null(builder, "builder");
    if (builder->outputs.empty()) throw InvalidArgument("builder: has no outputs");
    return new_plan(builder->builder.finish(builder->outputs), context, &builder->set, count,
                    wire_bytes, options);
  });
}
