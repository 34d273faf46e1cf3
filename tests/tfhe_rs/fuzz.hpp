#pragma once

// What must hold for any bytes that the library is given as a file of TFHE-rs. fuzzer.cpp tries it
// with libFuzzer's inputs, and the tests with seeded mutations.
//
// Nearly all of a server key is words that no check looks at, and mutations there would be wasted.
// So the input for a server key is its outline: the file's size, and then only the bytes that
// opening it reads, in that order.

#include <algorithm>
#include <optional>
#include <random>
#include <string_view>

#include "fhegpu/tfhe_rs.hpp"

namespace fhegpu::test {

inline void require_that(bool holds, const std::string& claim) {
  if (!holds) throw std::logic_error("it is not true that " + claim);
}

/// Returns whether call() succeeds. If not, it must have refused its input with a fit message.
template <class Call>
bool is_accepted(const Call& call) {
  try {
    call();
    return true;
  } catch (const Error& error) {
    const std::string message = error.what();
    require_that(error.code() == FHEGPU_INVALID_ARGUMENT || error.code() == FHEGPU_UNSUPPORTED,
                 "this is a refusal: " + message);
    require_that(std::ranges::all_of(message, [](char c) { return c >= ' ' && c <= '~'; }),
                 "the message is printable");
    return false;
  }
}

/// Opens a server key whose reads go to `read`, a function of an offset, a piece and its size.
template <class Read>
tfhe_rs::ServerKey open_with(std::uint64_t bytes, Read& read) {
  const auto call = [](void* user, std::uint64_t offset, void* piece, size_t size) {
    return (*static_cast<Read*>(user))(offset, static_cast<char*>(piece), size);
  };
  return tfhe_rs::ServerKey({0, "key", bytes, call, &read});
}

inline std::string outline_of(const std::string& server_key) {
  const std::uint64_t bytes = server_key.size();
  std::string outline(reinterpret_cast<const char*>(&bytes), sizeof(bytes));
  auto read = [&](std::uint64_t offset, char* piece, size_t size) {
    outline.append(piece, server_key.copy(piece, size, offset));
    return 0;
  };
  open_with(bytes, read);
  return outline;
}

/// Opens the server key of an outline, which goes on with zeros, and imports one of its keys.
/// Returns whether it opened.
inline bool try_server_key(std::string_view outline) {
  const size_t choice = std::hash<std::string_view>{}(outline);
  const auto next = [&](char* piece, size_t size) {
    std::fill_n(piece, size, '\0');
    outline.remove_prefix(outline.copy(piece, size));
  };
  std::uint64_t bytes = 0;
  next(reinterpret_cast<char*>(&bytes), sizeof(bytes));
  // A failed read is FHEGPU_FAILED, which is_accepted() does not allow.
  auto read = [&](std::uint64_t offset, char* piece, size_t size) {
    if (offset > bytes || size > bytes - offset || size > size_t{1} << 20) return 1;
    next(piece, size);
    return 0;
  };
  std::optional<tfhe_rs::ServerKey> key;
  is_accepted([&] { key = open_with(bytes, read); });
  if (!key) return false;

  // An outline can describe a valid key of many gigabytes, which there is no time to import.
  const auto kind = static_cast<fhegpu_key_kind>(1 + choice % FHEGPU_SQUASHING_DRIFT_KEY);
  if (bytes > size_t{4} << 20) return true;
  static const Context kContext = Context::host(1);
  try {
    const Key imported =
        key->has_key(kind) ? key->import_key(kContext, kind) : key->import_rand_key(kContext);
    require_that(imported.missing_bytes() == 0, "an imported key is complete");
  } catch (const Error& error) {
    // No kernel takes the widest digits.
    require_that(error.code() == FHEGPU_UNSUPPORTED,
                 std::string("a key that opens can be imported: ") + error.what());
  }
  return true;
}

/// Returns a set whose blocks have five words, so that an integer's file is mostly structure.
inline fhegpu_parameter_set set_of_short_blocks() {
  fhegpu_parameter_set set = builtin_set("toy-tiny");
  set.small_key_choice = 1;
  return set;
}

/// Reads an integer, which must then survive being written and read again. Returns whether it was
/// accepted.
inline bool try_integer(std::string_view file) {
  static const fhegpu_parameter_set kSet = set_of_short_blocks();
  tfhe_rs::Integer integer;
  if (!is_accepted([&] { integer = tfhe_rs::read_integer(kSet, file); })) return false;
  const tfhe_rs::Integer again = tfhe_rs::read_integer(kSet, tfhe_rs::write_integer(kSet, integer));
  require_that(
      again.type == integer.type && again.words == integer.words && again.tag == integer.tag,
      "an integer is written as it was read");
  return true;
}

/// Returns `input` with one to three changes of the kinds that break a parser: a flipped bit, a
/// small tag, an extreme length, or a stretch that is lost or repeated.
inline std::string mutated(std::string input, std::mt19937_64& random) {
  for (size_t changes = 1 + random() % 3; changes > 0 && !input.empty(); --changes) {
    const size_t at = random() % input.size();
    const size_t kind = random() % 8;
    if (kind < 3) {
      input[at] = static_cast<char>(input[at] ^ 1 << random() % 8);
    } else if (kind < 5) {
      input[at] = static_cast<char>(random() % 5);
    } else if (kind == 5) {
      const std::uint64_t power = std::uint64_t{2} << random() % 64;
      const std::uint64_t extreme = power - random() % 2;
      input.replace(at, sizeof(extreme), reinterpret_cast<const char*>(&extreme), sizeof(extreme));
    } else if (kind == 6) {
      input.erase(at, 1 + random() % 16);
    } else {
      input.insert(at, input.substr(at, 1 + random() % 16));
    }
  }
  return input;
}

}  // namespace fhegpu::test
