// Writes a case's name as text for people, and as options for a replay command.

#include "app/harness/case_id.hpp"

#include <algorithm>
#include <cctype>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace fhegpu::harness {

std::string CaseId::subject() const {
  std::vector<std::string> parts;
  if (!params.empty()) parts.push_back(params);
  if (!kind.empty()) parts.push_back(kind);
  if (!netlist.empty()) parts.push_back(netlist);
  if (log_size) parts.push_back(fmt::format("2^{}x{}B", *log_size, element_bytes.value_or(0)));
  if (in_place.value_or(false)) parts.emplace_back("in-place");
  if (bits) parts.push_back(fmt::format("{}-bit", *bits));
  if (bound) parts.push_back(fmt::format("below {}", *bound));
  if (streams) parts.push_back(fmt::format("on {} streams", *streams));
  return fmt::to_string(fmt::join(parts, " "));
}

std::string CaseId::label() const { return fmt::format("{} {} batch {}", op, subject(), batch); }

std::string CaseId::options(const std::string& set_options) const {
  std::string text = "--op " + op;
  if (!params.empty()) text += " " + set_options;
  if (!kind.empty()) text += " --kind " + kind;
  if (!netlist.empty()) text += " --circuit " + shell_word(netlist);
  text += fmt::format(" --batch {}", batch);
  if (log_size) text += fmt::format(" --log-size {}", *log_size);
  if (element_bytes) text += fmt::format(" --element-bytes {}", *element_bytes);
  if (in_place.value_or(false)) text += " --in-place";
  if (bits) text += fmt::format(" --bits {}", *bits);
  if (bound) text += fmt::format(" --bound {}", *bound);
  if (streams) text += fmt::format(" --streams {}", *streams);
  return text;
}

std::string shell_word(const std::string& text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_-+./").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return text;
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

}  // namespace fhegpu::harness
