#include "app/io/json_field.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "app/model/error.hpp"

namespace fhegpu::io {
namespace {

using Json = nlohmann::ordered_json;

std::string describe(const Json* value) {
  if (value == nullptr) return "missing";
  if (value->is_structured()) return fmt::format("found an {}", value->type_name());
  if (value->is_string()) return "found the string " + excerpt(value->get<std::string>());
  return "found " + value->dump();
}

/// A key as part of a path: bare, unless it needs escapes or is too long to show.
std::string path_step(std::string_view key) {
  std::string shown = excerpt(key);
  return !key.empty() && shown == fmt::format("\"{}\"", key) ? std::string(key) : shown;
}

}  // namespace

Field::Field(const Json& document, std::string file) : value_(&document), file_(std::move(file)) {}

Field::Field(const Json* value, std::string file, std::string path, std::string key)
    : value_(value), file_(std::move(file)), path_(std::move(path)), key_(std::move(key)) {}

std::string Field::place() const {
  return path_.empty() ? file_ : fmt::format("{}: {}", file_, path_);
}

bool Field::is_null() const { return value_ != nullptr && value_->is_null(); }
bool Field::is_text() const { return value_ != nullptr && value_->is_string(); }
bool Field::is_object() const { return value_ != nullptr && value_->is_object(); }
bool Field::is_array() const { return value_ != nullptr && value_->is_array(); }

Field Field::child(const Json* value, std::string_view name) const {
  const std::string step = is_array()
                               ? fmt::format("[{}]", name)
                               : fmt::format("{}{}", path_.empty() ? "" : ".", path_step(name));
  return {value, file_, path_ + step, std::string(name)};
}

std::vector<Field> Field::children(std::size_t most) const {
  if (is_array() && value_->size() > most) {
    fail(fmt::format("an array has more elements than the limit of {}", most));
  }
  std::vector<Field> result;
  if (is_object() || is_array()) {
    for (const auto& item : value_->items()) result.push_back(child(&item.value(), item.key()));
  }
  return result;
}

std::optional<Field> Field::find(std::string_view name) const {
  Field member = (*this)[name];
  if (member.value_ == nullptr || member.is_null()) return std::nullopt;
  return member;
}

Field Field::operator[](std::string_view name) const {
  if (!is_object()) expected(fmt::format("an object with the field \"{}\"", name));
  const auto member = value_->find(std::string(name));
  return child(member == value_->end() ? nullptr : &*member, name);
}

void Field::allow_only(const Names& names) const {
  if (!is_object()) expected(fmt::format("an object with the fields {}", fmt::join(names, ", ")));
  for (const Field& member : children()) {
    if (std::ranges::find(names, member.key()) == names.end()) member.unknown_key(names);
  }
}

std::optional<double> Field::as_number() const {
  if (value_ == nullptr || !value_->is_number()) return std::nullopt;
  return value_->get<double>();
}

std::optional<std::uint64_t> Field::as_whole_number() const {
  // Through a double, since scripts write 2048 as 2048.0; every valid value is exact in one.
  const auto number = as_number();
  if (!number || *number < 0 || *number > 0x1p53 || *number != std::floor(*number)) {
    return std::nullopt;
  }
  return static_cast<std::uint64_t>(*number);
}

std::uint64_t Field::whole_number(std::uint64_t least, std::uint64_t most,
                                  std::string_view why) const {
  const auto number = as_whole_number();
  if (number && *number >= least && *number <= most) return *number;
  expected(least == most ? fmt::to_string(least)
                         : fmt::format("a whole number from {} to {}", least, most),
           why);
}

std::uint64_t Field::power_of_two(std::uint64_t least, std::uint64_t most,
                                  std::string_view why) const {
  const auto number = as_whole_number();
  if (number && *number >= least && *number <= most && std::has_single_bit(*number)) return *number;
  expected(fmt::format("a power of two from {} to {}", least, most), why);
}

double Field::number() const {
  const auto value = as_number();
  if (!value) expected("a number");
  return *value;
}

bool Field::boolean() const {
  if (value_ == nullptr || !value_->is_boolean()) expected("true or false");
  return value_->get<bool>();
}

std::string Field::text() const {
  if (!is_text()) expected("a string");
  return value_->get<std::string>();
}

bool Field::is(std::string_view word) const { return is_text() && text() == word; }

void Field::fail(std::string_view cause) const {
  throw InputError(fmt::format("{}: {}", place(), cause));
}

void Field::expected(std::string_view valid, std::string_view why) const {
  fail(fmt::format("{}; expected {}{}", describe(value_), valid,
                   why.empty() ? "" : fmt::format(" ({})", why)));
}

void Field::unknown_key(const Names& names) const {
  if (const auto meant = intended(key_, names)) {
    fail(fmt::format("unknown field; did you mean \"{}\"?", *meant));
  }
  fail(fmt::format("unknown field; the nearest is \"{}\", and valid here are {}",
                   nearest(key_, names), fmt::join(names, ", ")));
}

}  // namespace fhegpu::io
