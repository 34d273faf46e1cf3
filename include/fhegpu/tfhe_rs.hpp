// tfhe_rs.h for C++20, in the manner of fhegpu.hpp. That C header says what each call does.
//
//     const fhegpu::tfhe_rs::ServerKey server_key("server_key.bin");
//     const fhegpu::Key key = server_key.import_key(context, FHEGPU_BOOTSTRAP_KEY);
//     const fhegpu::tfhe_rs::Integer a = fhegpu::tfhe_rs::read_integer(server_key.set(), bytes);

#ifndef FHEGPU_TFHE_RS_HPP
#define FHEGPU_TFHE_RS_HPP

#include <cstring>
#include <filesystem>

#include "fhegpu.hpp"
#include "tfhe_rs.h"

namespace fhegpu::tfhe_rs {

/// An open CompressedServerKey. Copies refer to the same one.
class ServerKey {
 public:
  explicit ServerKey(const std::filesystem::path& file)
      : ServerKey(detail::create<Handle>(fhegpu_tfhe_rs_open, file.c_str())) {}
  explicit ServerKey(const fhegpu_tfhe_rs_source& source)
      : ServerKey(detail::create<Handle>(fhegpu_tfhe_rs_open_source, detail::Sized(source))) {}

  /// Opens a file's bytes where they lie, so they must outlive the result.
  template <std::ranges::contiguous_range Range>
    requires std::ranges::borrowed_range<Range>
  static ServerKey in_memory(Range&& file, const char* name = nullptr) {
    const auto read = [](void* start, std::uint64_t offset, void* piece, size_t bytes) {
      std::memcpy(piece, static_cast<const std::byte*>(start) + offset, bytes);
      return 0;
    };
    const void* const start = std::ranges::data(file);
    return ServerKey({0, name, detail::bytes_of(file), read, const_cast<void*>(start)});
  }

  [[nodiscard]] fhegpu_parameter_set set() const { return filled_by(fhegpu_tfhe_rs_set); }
  [[nodiscard]] fhegpu_parameter_set rand_set() const { return filled_by(fhegpu_tfhe_rs_rand_set); }

  [[nodiscard]] bool has_key(fhegpu_key_kind kind) const {
    return fhegpu_tfhe_rs_has_key(get(), kind) != 0;
  }

  [[nodiscard]] Key import_key(const Context& context, fhegpu_key_kind kind,
                               const char* variant = nullptr) const {
    return import_key(context, set(), kind, variant);
  }
  /// Imports a key for plans whose set differs from the file's, as in its noise.
  [[nodiscard]] Key import_key(const Context& context, const fhegpu_parameter_set& plans_set,
                               fhegpu_key_kind kind, const char* variant = nullptr) const {
    return Key(detail::create<fhegpu_key>(fhegpu_tfhe_rs_import_key, get(), context.get(),
                                          detail::Sized(plans_set), kind, variant));
  }

  [[nodiscard]] Key import_rand_key(const Context& context, const char* variant = nullptr) const {
    return import_rand_key(context, rand_set(), variant);
  }
  [[nodiscard]] Key import_rand_key(const Context& context, const fhegpu_parameter_set& plans_set,
                                    const char* variant = nullptr) const {
    return Key(detail::create<fhegpu_key>(fhegpu_tfhe_rs_import_rand_key, get(), context.get(),
                                          detail::Sized(plans_set), variant));
  }

  [[nodiscard]] const fhegpu_tfhe_rs_server_key* get() const { return handle_.get(); }

 private:
  using Handle = fhegpu_tfhe_rs_server_key;

  explicit ServerKey(Handle* handle) : handle_(handle, fhegpu_tfhe_rs_close) {}

  fhegpu_parameter_set filled_by(fhegpu_status (*fill)(const Handle*,
                                                       fhegpu_parameter_set*)) const {
    fhegpu_parameter_set filled{};
    filled.struct_size = sizeof(filled);
    detail::check(fill(get(), &filled));
    return filled;
  }

  std::shared_ptr<Handle> handle_;
};

/// An FheUint, an FheInt or an FheBool, on the host.
struct Integer {
  fhegpu_tfhe_rs_type type = FHEGPU_TFHE_RS_UINT;
  size_t blocks = 0;
  std::vector<std::uint64_t> words{};
  std::string tag{};
};

/// `file` is any contiguous range that holds the file's bytes.
template <std::ranges::contiguous_range Range>
Integer read_integer(const fhegpu_parameter_set& set, const Range& file) {
  fhegpu_tfhe_rs_integer found{sizeof(found), FHEGPU_TFHE_RS_UINT, 0, 0, nullptr, 0};
  const auto read = [&](std::span<std::uint64_t> words) {
    detail::check(fhegpu_tfhe_rs_read_integer(detail::Sized(set), std::ranges::data(file),
                                              detail::bytes_of(file), &found, words.data(),
                                              words.size()));
  };
  read({});
  Integer integer{found.type, found.blocks, std::vector<std::uint64_t>(found.word_count),
                  std::string(static_cast<const char*>(found.tag), found.tag_bytes)};
  read(integer.words);
  return integer;
}

/// Returns the bytes of the integer's file.
inline std::vector<char> write_integer(const fhegpu_parameter_set& set, const Integer& integer) {
  const fhegpu_tfhe_rs_integer given{sizeof(given),        integer.type,       integer.blocks,
                                     integer.words.size(), integer.tag.data(), integer.tag.size()};
  const auto write = [&](std::span<char> file) {
    size_t bytes = 0;
    detail::check(fhegpu_tfhe_rs_write_integer(detail::Sized(set), &given, integer.words.data(),
                                               file.data(), file.size(), &bytes));
    return bytes;
  };
  std::vector<char> file(write({}));
  write(file);
  return file;
}

}  // namespace fhegpu::tfhe_rs

#endif
