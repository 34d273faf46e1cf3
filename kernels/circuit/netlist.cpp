// The readers of Bristol Fashion and of BLIF. Each fills a Draft in the order of its file, and the
// Draft then sorts the gates. Nothing here recurses, since a netlist may be millions of gates deep.
//
// BLIF is defined in "Berkeley Logic Interchange Format (BLIF)", University of California, 1992,
// and Bristol Fashion at https://nigelsmart.github.io/MPC-Circuits.

#include "kernels/circuit/netlist.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <functional>
#include <span>
#include <unordered_map>

#include "kernels/core/error.hpp"

namespace fhegpu::kernels::circuit {
namespace {

/// Returns a word of a file for a message: in quotes, shortened, and without control characters.
std::string shown(std::string_view word) {
  constexpr size_t kMostShown = 80;
  std::string text(word.substr(0, kMostShown));
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  return '"' + text + (word.size() > kMostShown ? "...\"" : "\"");
}

/// Splits a file into lines of words. It drops blank lines and comments, which start at a '#', and
/// joins a line that ends in a backslash to the next.
class Lines {
 public:
  Lines(std::string name, std::string_view text) : name_(std::move(name)), rest_(text) {
    constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
    if (rest_.starts_with(kByteOrderMark)) rest_.remove_prefix(kByteOrderMark.size());
    advance();
  }

  /// Returns the words of the current line, of which there are none at the end of the file.
  [[nodiscard]] std::span<const std::string_view> words() const { return words_; }
  /// Returns the number, from 1, of the line on which the current one starts.
  [[nodiscard]] u32 line() const { return line_; }

  void advance() {
    constexpr std::string_view kSpaces = " \t\r\f\v";
    words_.clear();
    for (bool continues = true; !rest_.empty() && (continues || words_.empty());) {
      std::string_view text = rest_.substr(0, rest_.find('\n'));
      rest_.remove_prefix(std::min(text.size() + 1, rest_.size()));
      ++lines_read_;
      if (words_.empty()) line_ = lines_read_;
      text = text.substr(0, text.find('#'));
      text = text.substr(0, text.find_last_not_of(kSpaces) + 1);
      continues = text.ends_with('\\');
      if (continues) text.remove_suffix(1);
      for (size_t start = text.find_first_not_of(kSpaces); start != std::string_view::npos;) {
        const size_t end = text.find_first_of(kSpaces, start);
        words_.push_back(text.substr(start, end - start));
        start = text.find_first_not_of(kSpaces, end);
      }
    }
  }

  /// Returns word `index` of the line as a number up to `most`. `what` says what it should be.
  [[nodiscard]] size_t number(size_t index, size_t most, const char* what) const {
    if (index >= words_.size()) refuse("expected ", what, ", but the line ends");
    const std::string_view word = words_[index];
    size_t value = 0;
    const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
    if (error != std::errc{} || end != word.end() || value > most)
      refuse("expected ", what, " from 0 to ", most, ", but found ", shown(word));
    return value;
  }

  /// Throws InvalidArgument for a mistake on a line. `Parts` are what its message is made of.
  template <class... Parts>
  [[noreturn]] void refuse_at(u32 line, const Parts&... parts) const {
    throw InvalidArgument("", name_, ", line ", line, ": ", parts...);
  }
  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    refuse_at(line_, parts...);
  }

 private:
  std::string name_;
  std::string_view rest_;
  std::vector<std::string_view> words_;
  u32 lines_read_ = 0;
  u32 line_ = 1;
};

/// A netlist in the order of its file, where a gate may read a wire that a later line drives. The
/// reader numbers its signals as it likes, except that 0 is the constant false.
class Draft {
 public:
  enum class Driver : u8 { kNone, kInput, kAnd, kXor };

  /// `name_of` gives a signal as the file calls it, for messages.
  Draft(const Lines& lines, std::function<std::string(u32)> name_of)
      : lines_(lines), name_of_(std::move(name_of)) {}

  /// Adds signals that nothing drives yet, and returns the first.
  Literal add_signals(size_t count) {
    const size_t first = signals_.size();
    if (first + count > kMostSignals)
      lines_.refuse("a netlist has at most ", Netlist::kMostGates, " gates of two inputs");
    signals_.resize(first + count);
    return Literal::of(first);
  }

  void drive(Literal wire, Driver driver, Literal a, Literal b, u32 line) {
    Signal& signal = signals_[wire.signal()];
    if (signal.driver != Driver::kNone) {
      lines_.refuse_at(line, name_of_(wire.signal()), " is driven twice, first on line ",
                       signal.line);
    }
    signal = {a, b, line, driver};
  }

  /// Makes `wire` a copy of `source`, which is an XOR with false.
  void connect(Literal wire, Literal source, u32 line) {
    drive(wire, Driver::kXor, source, {}, line);
  }

  void add_input(Literal wire) {
    require_room_in(inputs_.size());
    drive(wire, Driver::kInput, {}, {}, lines_.line());
    inputs_.push_back(wire.signal());
  }

  void add_output(Literal wire) {
    require_room_in(outputs_.size());
    outputs_.push_back({wire, lines_.line()});
  }

  /// Sorts the gates into `netlist`, without those that no output depends on. Such a gate may read
  /// an undriven wire, as Yosys leaves them for signals that it has optimized away, but may not be
  /// part of a cycle.
  Netlist finish() {
    if (outputs_.empty()) lines_.refuse("the netlist has no outputs");
    sorted_.assign(signals_.size(), {kUnvisited});
    sorted_[0] = {};
    for (const u32 input : inputs_) sorted_[input] = Literal::of(++netlist.input_bits);
    for (const auto& [wire, line] : outputs_) {
      visit(wire.signal(), line, /*is_needed=*/true);
      netlist.outputs.push_back(sorted(wire));
    }
    for (u32 signal = 0; signal < signals_.size(); ++signal) visit(signal, 0, /*is_needed=*/false);
    return std::move(netlist);
  }

  Netlist netlist;  ///< The reader fills in the ports.

 private:
  static constexpr size_t kMostSignals = 1 + Netlist::kMostPortBits + Netlist::kMostGates;
  /// In `sorted_`, these codes mark a signal that the search has not reached, and one whose
  /// operands it is visiting.
  static constexpr u32 kUnvisited = ~0U;
  static constexpr u32 kOnPath = ~1U;

  struct Signal {
    Literal a;
    Literal b;
    u32 line = 0;
    Driver driver = Driver::kNone;
  };

  struct Output {
    Literal wire;
    u32 line;
  };

  void require_room_in(size_t bits) const {
    if (bits == Netlist::kMostPortBits)
      lines_.refuse("a netlist has at most ", bits, " input bits, and as many output bits");
  }

  [[nodiscard]] Literal sorted(Literal wire) const {
    return sorted_[wire.signal()].negated_if(wire.is_negated());
  }

  /// Sorts a signal and all that it depends on, by a depth-first search. `line` is where it is
  /// read.
  void visit(u32 root, u32 line, bool is_needed) {
    const auto enter = [&](u32 signal, u32 read_on) {
      u32& code = sorted_[signal].code;
      if (code == kOnPath) lines_.refuse_at(read_on, "the gate is part of a cycle");
      if (code != kUnvisited) return false;
      if (is_needed && signals_[signal].driver == Driver::kNone)
        lines_.refuse_at(read_on, name_of_(signal),
                         " is undriven: it is no input or gate's output");
      code = kOnPath;
      path_.push_back(signal);
      return true;
    };
    enter(root, line);
    while (!path_.empty()) {
      const Signal& gate = signals_[path_.back()];
      if (enter(gate.a.signal(), gate.line) || enter(gate.b.signal(), gate.line)) continue;
      sorted_[path_.back()] = is_needed ? add_sorted(gate) : Literal{};
      path_.pop_back();
    }
  }

  /// Returns the value of a gate whose operands are sorted. It takes a gate of the netlist only if
  /// it depends on two signals, so buffers, inverters and constants cost nothing.
  Literal add_sorted(const Signal& gate) {
    Literal a = sorted(gate.a);
    Literal b = sorted(gate.b);
    if (a.code > b.code) std::swap(a, b);
    const bool is_xor = gate.driver == Driver::kXor;
    if (a.signal() == 0) return is_xor ? b.negated_if(a.is_negated()) : a.is_negated() ? b : a;
    if (a.signal() == b.signal()) {
      if (is_xor) return Literal::constant(a.code != b.code);
      return a.code == b.code ? a : Literal::constant(false);
    }
    netlist.gates.push_back({a, b, gate.line, is_xor});
    return Literal::of(netlist.signals() - 1);
  }

  const Lines& lines_;
  std::function<std::string(u32)> name_of_;
  std::vector<Signal> signals_{1};
  std::vector<u32> inputs_;
  std::vector<Output> outputs_;
  std::vector<Literal> sorted_;  ///< What each signal is in `netlist`.
  std::vector<u32> path_;
};

/// Reads Bristol Fashion. Wire w of the file is signal w + 1 of the draft.
///
///     2 5              the gates and the wires
///     2 2 1            two inputs, of 2 bits and of 1, which are the first wires
///     1 1              one output of 1 bit, which is the last wire
///     2 1 0 1 3 AND    a gate with two inputs and one output, and then those wires
///     2 1 2 3 4 XOR
class BristolReader {
 public:
  explicit BristolReader(Lines& lines) : lines_(lines) {}

  Netlist read(size_t file_bytes) {
    const u32 first_line = lines_.line();
    const size_t gates = lines_.number(0, Netlist::kMostGates, "the number of gates");
    wires_ = lines_.number(1, Netlist::kMostGates + Netlist::kMostPortBits, "the number of wires");
    if (lines_.words().size() > 2) lines_.refuse("expected only the numbers of gates and of wires");

    const size_t input_bits = read_ports("in", draft_.netlist.input_ports);
    // Wires may go unused. But memory is taken for each, so their number must be plausible.
    constexpr size_t kSpareWires = 1 << 16;
    if (wires_ > input_bits + file_bytes + kSpareWires)
      lines_.refuse_at(first_line, "declares ", wires_, " wires, far more than the file drives");
    draft_.add_signals(wires_);
    for (size_t wire = 0; wire < input_bits; ++wire) draft_.add_input(Literal::of(wire + 1));
    const size_t output_bits = read_ports("out", draft_.netlist.output_ports);
    for (size_t wire = wires_ - output_bits; wire < wires_; ++wire)
      draft_.add_output(Literal::of(wire + 1));
    if (output_bits == 0) lines_.refuse("the netlist has no outputs");

    size_t found = 0;
    for (lines_.advance(); !lines_.words().empty(); lines_.advance(), ++found) read_gate();
    if (found != gates)
      lines_.refuse_at(first_line, "declares ", gates, " gates, but the file has ", found);
    return draft_.finish();
  }

 private:
  /// Reads the next line, which lists the inputs or the outputs, and returns their bits.
  size_t read_ports(const std::string& prefix, std::vector<Netlist::Port>& ports) {
    lines_.advance();
    const size_t count = lines_.number(0, Netlist::kMostPortBits, "a number of inputs or outputs");
    if (count + 1 != lines_.words().size()) {
      lines_.refuse("declares ", count, " ", prefix, "puts, but gives the widths of ",
                    lines_.words().size() - 1,
                    "; Bristol Fashion has a line for each, unlike the older Bristol Format");
    }
    size_t bits = 0;
    for (size_t i = 0; i < count; ++i) {
      ports.push_back(
          {prefix + std::to_string(i), lines_.number(i + 1, Netlist::kMostPortBits, "a width")});
      bits += ports.back().bits;
    }
    if (bits > wires_)
      lines_.refuse("the ", prefix, "puts have ", bits, " bits, but there are ", wires_, " wires");
    return bits;
  }

  void read_gate() {
    const std::span<const std::string_view> words = lines_.words();
    const size_t inputs = lines_.number(0, Netlist::kMostGates, "a gate's number of inputs");
    const size_t outputs = lines_.number(1, Netlist::kMostGates, "a gate's number of outputs");
    if (words.size() != inputs + outputs + 3) {
      lines_.refuse("expected ", inputs + outputs, " wires and the gate's type, but found ",
                    words.size() - 2, " words");
    }
    const std::string_view type = words.back();
    const bool is_binary = type == "XOR" || type == "AND" || type == "MAND";
    const bool is_inverter = type == "INV" || type == "NOT";
    if (!is_binary && !is_inverter && type != "EQ" && type != "EQW")
      lines_.refuse("expected XOR, AND, INV, NOT, EQ, EQW or MAND, but found ", shown(type));
    if ((outputs != 1 && type != "MAND") || inputs != (is_binary ? 2 : 1) * outputs)
      lines_.refuse(type, " cannot have ", inputs, " inputs and ", outputs, " outputs");

    const auto wire = [&](size_t index) {
      return Literal::of(lines_.number(2 + index, wires_ - 1, "a wire") + 1);
    };
    if (is_binary) {
      // A MAND lists the first operands of all its ANDs, and then the second ones.
      for (size_t i = 0; i < outputs; ++i) {
        draft_.drive(wire(inputs + i), type == "XOR" ? Draft::Driver::kXor : Draft::Driver::kAnd,
                     wire(i), wire(outputs + i), lines_.line());
      }
      return;
    }
    const Literal source = type == "EQ" ? Literal::constant(lines_.number(2, 1, "a constant") == 1)
                                        : wire(0).negated_if(is_inverter);
    draft_.connect(wire(1), source, lines_.line());
  }

  Lines& lines_;
  Draft draft_{lines_, [](u32 signal) { return "wire " + std::to_string(signal - 1); }};
  size_t wires_ = 0;
};

/// Reads the first model of a BLIF file. A gate is a `.names` line with its inputs and its output,
/// and then its "cover": rows that each give a pattern of the inputs, and the output for it.
///
///     .names select a b y
///     11- 1
///     0-1 1
class BlifReader {
 public:
  explicit BlifReader(Lines& lines) : lines_(lines) {}

  Netlist read() {
    if (lines_.words()[0] == ".model") lines_.advance();
    while (!lines_.words().empty()) {
      const std::string_view keyword = lines_.words()[0];
      if (keyword == ".end" || keyword == ".model") break;
      if (keyword == ".names") {
        read_gate();
        continue;
      }
      read_statement(keyword, lines_.words().subspan(1));
      lines_.advance();
    }
    return draft_.finish();
  }

 private:
  void read_statement(std::string_view keyword, std::span<const std::string_view> names) {
    if (keyword == ".inputs") {
      for (const std::string_view name : names) {
        draft_.add_input(wire(name));
        draft_.netlist.input_ports.push_back({std::string(name), 1});
      }
    } else if (keyword == ".outputs") {
      for (const std::string_view name : names) {
        draft_.add_output(wire(name));
        draft_.netlist.output_ports.push_back({std::string(name), 1});
      }
    } else if (keyword == ".conn" || keyword == ".barbuf") {
      if (names.size() != 2) lines_.refuse(keyword, " takes two wires, but has ", names.size());
      draft_.connect(wire(names[1]), wire(names[0]), lines_.line());
    } else if (keyword == ".latch" || keyword == ".mlatch") {
      lines_.refuse("a latch cannot run, since a circuit has no clock and keeps no state");
    } else if (keyword == ".subckt" || keyword == ".gate") {
      lines_.refuse("the cell ", shown(names.empty() ? "" : names[0]),
                    " cannot run; expected .names alone, as Yosys writes after `synth -flatten` "
                    "for a design without registers or latches");
    } else if (keyword != ".cname" && keyword != ".attr" && keyword != ".param") {
      lines_.refuse("expected .inputs, .outputs, .names or .end, but found ", shown(keyword));
    }
  }

  /// Reads a `.names` line and its cover. The gate is an OR of one AND for each row, and its
  /// negation if the rows give the patterns for which the output is 0.
  void read_gate() {
    const u32 line = lines_.line();
    std::vector<Literal> inputs;
    for (const std::string_view name : lines_.words().subspan(1)) inputs.push_back(wire(name));
    if (inputs.empty()) lines_.refuse(".names has no output");
    const Literal output = inputs.back();
    inputs.pop_back();

    std::vector<Literal> rows_missed;
    std::string_view value = "1";
    for (lines_.advance(); !lines_.words().empty() && lines_.words()[0][0] != '.';
         lines_.advance()) {
      const std::span<const std::string_view> row = lines_.words();
      const std::string_view pattern = inputs.empty() ? "" : row[0];
      if (row.size() != (inputs.empty() ? 1 : 2) || pattern.size() != inputs.size() ||
          pattern.find_first_not_of("01-") != std::string_view::npos ||
          (row.back() != "0" && row.back() != "1")) {
        lines_.refuse("expected a 0, 1 or - for each of the gate's ", inputs.size(),
                      " inputs, and then a word of 0 or 1");
      }
      if (!rows_missed.empty() && row.back() != value)
        lines_.refuse("the rows of one gate must all end in 1, or all in 0");
      value = row.back();
      std::vector<Literal> matches;
      for (size_t i = 0; i < inputs.size(); ++i) {
        if (pattern[i] != '-') matches.push_back(inputs[i].negated_if(pattern[i] == '0'));
      }
      rows_missed.push_back(all_of(std::move(matches), line).negated_if(true));
    }
    draft_.connect(output, all_of(std::move(rows_missed), line).negated_if(value == "1"), line);
  }

  /// Returns the AND of the literals, as a balanced tree.
  Literal all_of(std::vector<Literal> literals, u32 line) {
    for (size_t i = 0; i + 1 < literals.size(); i += 2) {
      const Literal both = draft_.add_signals(1);
      draft_.drive(both, Draft::Driver::kAnd, literals[i], literals[i + 1], line);
      literals.push_back(both);
    }
    return literals.empty() ? Literal::constant(true) : literals.back();
  }

  Literal wire(std::string_view name) {
    const auto [entry, is_new] = wires_.try_emplace(name);
    if (is_new) entry->second = draft_.add_signals(1);
    return entry->second;
  }

  /// Only signals that have a name can be undriven or driven twice.
  [[nodiscard]] std::string name_of(u32 signal) const {
    const auto has_it = [&](const auto& entry) { return entry.second.signal() == signal; };
    return "wire " + shown(std::ranges::find_if(wires_, has_it)->first);
  }

  Lines& lines_;
  std::unordered_map<std::string_view, Literal> wires_;
  Draft draft_{lines_, [this](u32 signal) { return name_of(signal); }};
};

void require_within_limit(const std::string& name, size_t bytes) {
  if (bytes >= Netlist::kMostBytes)
    throw InvalidArgument("", name, ": a netlist's file must be smaller than 4 GiB");
}

}  // namespace

Netlist parse_netlist(const std::string& name, std::string_view text) {
  require_within_limit(name, text.size());
  Lines lines(name, text);
  if (lines.words().empty())
    lines.refuse("expected Bristol Fashion or BLIF, but the file is empty");
  return lines.words()[0].starts_with('.') ? BlifReader(lines).read()
                                           : BristolReader(lines).read(text.size());
}

Netlist read_netlist(const std::string& path) {
  std::error_code error;
  const size_t bytes = std::filesystem::file_size(path, error);
  if (error) throw InvalidArgument("", path, ": cannot be read as a file: ", error.message());
  require_within_limit(path, bytes);
  std::string text(bytes, '\0');
  if (!std::ifstream(path, std::ios::binary).read(text.data(), std::ssize(text)))
    throw InvalidArgument("", path, ": cannot be read: ", std::generic_category().message(errno));
  return parse_netlist(path, text);
}

}  // namespace fhegpu::kernels::circuit
