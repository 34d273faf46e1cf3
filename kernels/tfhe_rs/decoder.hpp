#pragma once

// Decodes what TFHE-rs's safe_serialize() writes, which is bincode with fixed-width little-endian
// numbers and no padding. A file is a header that names its type, and then the object:
//
//     a struct         its version as a u32, and then its fields in order
//     an enum          its version, its variant as a u32, and then that variant's fields
//     a number's type  a struct of one field, so LweSize(919) is the version 0 and the u64 919
//     an Option        one byte, 0 or 1, and then the value if that is 1
//     a Vec, a string  its length as a u64, and then its items
//
// The `backward_compatibility` modules of the `tfhe` crate list every version of every type. The
// names of types and fields in this folder are theirs.

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "kernels/core/error.hpp"
#include "kernels/core/portable.hpp"

namespace fhegpu::kernels::tfhe_rs {

// The first three fields of a header. The last is the type's name, after kTypePrefix.
inline constexpr std::string_view kHeaderVersion = "0.5";
inline constexpr u32 kVersionedMode = 0;
inline constexpr std::string_view kVersioningScheme = "0.1";
inline constexpr std::string_view kTypePrefix = "high_level_api::";

/// The bytes of a file, which can be read at any place. A key's shape and seed follow its words, so
/// reading in order would mean holding all those words until the end.
struct Source {
  std::string name;  ///< What messages call the file.
  u64 bytes = 0;
  /// Fills a span with the bytes from an offset on, which must all exist, or throws.
  std::function<void(u64, std::span<std::byte>)> read;

  /// Throws InvalidArgument unless `path` is a regular file that can be read.
  static Source of_file(const std::string& path);
  static Source of_memory(std::string name, std::span<const std::byte> file);
};

/// The place of a Vec's items in a file.
struct Extent {
  u64 offset = 0;
  u64 bytes = 0;
};

/// TFHE-rs's DynamicDistribution.
struct Distribution {
  bool is_gaussian = false;
  double deviation = 0;
  double mean = 0;
  u32 bound_log2 = 0;  ///< The bound of a TUniform.
};

/// TFHE-rs's AtomicPatternKind: the order of the stages, which decides a ciphertext's key.
enum class AtomicPattern : u8 { kKeyswitchBootstrap, kBootstrapKeyswitch, kKeySwitch32 };

/// Reads a file's fields in order. Each function throws InvalidArgument for a truncated or damaged
/// file, and NoKernel for one from a release that is too new or too old. A `type` argument names
/// what is read, for those messages.
class Decoder {
 public:
  /// The source must outlive this.
  explicit Decoder(const Source& source) : source_(source) {}

  /// Reads the header, and returns the index of the file's type among `types`, which lack
  /// kTypePrefix.
  size_t header(std::span<const std::string_view> types);
  /// Throws unless the whole file has been read.
  void end() const;

  /// Names the part of the file that follows, such as "the bootstrap key", for later messages.
  void enter(std::string part) { part_ = std::move(part); }

  template <class Number>
  Number number() {
    Number value{};
    take(std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }
  /// Reads a bool, or whether an Option has a value.
  bool flag();

  u32 version(const char* type, u32 oldest, u32 newest);
  /// Reads the version of a type that has had only one since TFHE-rs 1.0.
  void version(const char* type, u32 only = 0) { version(type, only, only); }
  /// Reads the variant of an enum, whose version has been read.
  u32 variant(const char* type, u32 variants);
  /// Reads both the version, 0, and the variant of an enum.
  u32 choice(const char* type, u32 variants);

  /// Reads a type that wraps one number.
  template <class Number = u64>
  Number wrapped(const char* type) {
    version(type);
    return number<Number>();
  }
  /// Reads a wrapped dimension or count, which must be at least `least` and fit in 32 bits.
  u32 size(const char* type, u32 least = 1);

  /// Passes over a Vec whose items have `item_bytes` each, and returns where they are.
  Extent skip_items(size_t item_bytes);
  /// Reads a Vec's length, which the rest of the file must be able to hold if each item takes at
  /// least `item_bytes`.
  u64 length(size_t item_bytes);
  /// Reads a Vec of bytes, of which there may be at most `most`.
  std::string bytes(const char* type, size_t most);

  // The rest are types that several kinds of file share.

  /// Reads a CiphertextModulus for words of `word_bits` bits. Returns log2 of the modulus, or 0 if
  /// that is no power of two.
  u32 modulus_bits(u32 word_bits);
  Distribution distribution();
  /// Reads an AtomicPatternKind, or the PBSOrder that stood in its place before TFHE-rs 1.2.
  AtomicPattern atomic_pattern(bool is_pbs_order);
  /// Reads a Tag, which holds a user's own bytes.
  Extent tag();
  void skip_public_key_parameters();

  /// Both throw an error that starts with the file's name and the current part, and goes on with
  /// `words`.
  template <class... Words>
  [[noreturn]] void damaged(const Words&... words) const {
    throw InvalidArgument(source_.name.c_str(), ": is damaged: in ", part_, ", ", words...);
  }
  template <class... Words>
  [[noreturn]] void unsupported(const Words&... words) const {
    throw NoKernel(source_.name.c_str(), ": in ", part_, ", ", words...);
  }

 private:
  void take(std::span<std::byte> target);
  /// Reads a string of the header. Throws if it is not one, since the file then has no header.
  std::string header_text();
  [[noreturn]] void refuse_as_newer(const char* type, const char* tag, u32 found, u32 most) const;

  const Source& source_;
  u64 position_ = 0;
  std::string part_ = "the header";
};

}  // namespace fhegpu::kernels::tfhe_rs
