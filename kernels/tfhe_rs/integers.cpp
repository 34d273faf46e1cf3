// The C interface's functions that read and write TFHE-rs's FheUint, FheInt and FheBool. An integer
// is a Vec of blocks and a boolean is one block. Beside its LWE, each block states two bounds that
// TFHE-rs keeps track of: its `degree`, which is the largest value that it can hold, and its
// `noise_level`, which counts the outputs of bootstraps whose noise it has.

#include <array>
#include <cstring>
#include <vector>

#include "fhegpu/tfhe_rs.h"
#include "kernels/api/c_calls.hpp"
#include "kernels/api/parameter_set.hpp"
#include "kernels/tfhe_rs/decoder.hpp"

namespace fhegpu::kernels::tfhe_rs {
namespace {

/// The size of fhegpu_tfhe_rs_integer in its first release; see read_sized().
constexpr size_t kFirstIntegerBytes = 48;

/// The names of the types, in the order of fhegpu_tfhe_rs_type.
constexpr std::array<std::string_view, 3> kTypes{"FheUint", "FheInt", "FheBool"};

/// What every block of an integer must be, for the circuits of a set to take it.
struct BlockShape {
  size_t words;
  u64 message_modulus;
  u64 carry_modulus;
  AtomicPattern pattern;

  static BlockShape of(const fhegpu_parameter_set* given) {
    const ParameterSet set = checked_set(given, {.small_key = true, .encoding = true});
    require_64_bit_torus(set, "TFHE-rs's integers");
    const fhegpu_parameter_set values = read_set(given);
    AtomicPattern pattern = AtomicPattern::kKeyswitchBootstrap;
    if (set.keyswitch.modulus_bits != 64) {
      require_range("set.small_key_choice", values.small_key_choice, 0, 0,
                    "TFHE-rs keeps the blocks of a KeySwitch32 set under the large key");
      pattern = AtomicPattern::kKeySwitch32;
    }
    if (!set.keyswitch_first) pattern = AtomicPattern::kBootstrapKeyswitch;
    const size_t mask =
        set.keyswitch_first ? set.bootstrap.large_dimension() : set.bootstrap.lwe_dimension;
    return {mask + 1, values.message_modulus, values.carry_modulus, pattern};
  }

  [[nodiscard]] size_t lwe_bytes() const { return words * sizeof(u64); }
  [[nodiscard]] u64 largest_degree(fhegpu_tfhe_rs_type type) const {
    return type == FHEGPU_TFHE_RS_BOOL ? 1 : message_modulus - 1;
  }
};

const char* name_of(AtomicPattern pattern) {
  constexpr std::array kNames{"KeyswitchBootstrap", "BootstrapKeyswitch", "KeySwitch32"};
  return kNames.at(static_cast<size_t>(pattern));
}

/// Reads and checks block `index`, and returns where its LWE's words start.
u64 read_block(Decoder& file, const BlockShape& shape, fhegpu_tfhe_rs_type type, size_t index) {
  file.enter("block " + std::to_string(index));
  const bool has_pbs_order = file.version("Ciphertext", 0, 1) == 0;
  file.version("LweCiphertext");
  const Extent lwe = file.skip_items(sizeof(u64));
  const u32 modulus_bits = file.modulus_bits(64);
  const u64 degree = file.wrapped("Degree");
  const u64 noise_level = file.wrapped("NoiseLevel");
  const u64 message_modulus = file.wrapped("MessageModulus");
  const u64 carry_modulus = file.wrapped("CarryModulus");
  const AtomicPattern pattern = file.atomic_pattern(has_pbs_order);

  const auto refuse = [&](const auto&... words) {
    throw InvalidArgument("file: block ", index, " ", words...);
  };
  const auto require_same = [&](const char* what, auto found, auto wanted) {
    if (found != wanted) refuse("has the ", what, " ", found, ", but the set's is ", wanted);
  };
  if (modulus_bits != 64) refuse("has another ciphertext modulus than the set's 2^64");
  require_same("message modulus", message_modulus, shape.message_modulus);
  require_same("carry modulus", carry_modulus, shape.carry_modulus);
  require_same("atomic pattern", std::string_view(name_of(pattern)), name_of(shape.pattern));
  require_same("LWE size", lwe.bytes / sizeof(u64), shape.words);
  if (degree > shape.largest_degree(type)) {
    refuse("has degree ", degree, ", but a circuit takes at most ", shape.largest_degree(type),
           "; propagate its carries in TFHE-rs first");
  }
  if (noise_level > 1) {
    refuse("has noise level ", noise_level,
           ", but a circuit takes at most 1; bootstrap it in TFHE-rs first");
  }
  return lwe.offset;
}

/// A file that has been checked, and where its parts are.
struct StoredInteger {
  fhegpu_tfhe_rs_type type;
  std::vector<u64> lwe_offsets{};
  Extent tag{};
};

StoredInteger read_integer(const BlockShape& shape, std::span<const std::byte> bytes) {
  const Source source = Source::of_memory("file", bytes);
  Decoder file(source);
  const size_t index = file.header(kTypes);
  StoredInteger integer{static_cast<fhegpu_tfhe_rs_type>(FHEGPU_TFHE_RS_UINT + index)};
  const bool is_boolean = integer.type == FHEGPU_TFHE_RS_BOOL;
  const u32 version = file.version(std::string(kTypes[index]).c_str(), 1, 2);
  file.version(is_boolean ? "InnerBoolean" : "RadixCiphertext");
  file.version(is_boolean ? "BooleanBlock" : "BaseRadixCiphertext");
  // The LWEs may be another set's, and so smaller. Their own check gives the better message then.
  const u64 blocks = is_boolean ? 1 : file.length(sizeof(u64));
  if (blocks == 0) throw InvalidArgument("file: has no blocks");
  for (size_t block = 0; block < blocks; ++block)
    integer.lwe_offsets.push_back(read_block(file, shape, integer.type, block));
  integer.tag = file.tag();
  // TFHE-rs 1.4 added metadata for re-randomization, which its own results do not inherit either.
  if (version == 2) {
    file.version("ReRandomizationMetadata");
    file.skip_items(1);
  }
  file.end();
  return integer;
}

/// Writes the fields that a Decoder reads. Without memory to write to, it only counts their bytes.
class Encoder {
 public:
  explicit Encoder(void* target) : target_(static_cast<std::byte*>(target)) {}

  [[nodiscard]] size_t bytes() const { return bytes_; }

  template <class... Numbers>
  void numbers(Numbers... values) {
    (append(&values, sizeof(values)), ...);
  }
  template <class Item>
  void items(const Item* first, size_t count) {
    numbers(u64{count});
    append(first, count * sizeof(Item));
  }
  void text(std::string_view letters) { items(letters.data(), letters.size()); }

 private:
  void append(const void* source, size_t bytes) {
    if (target_ != nullptr && bytes > 0) std::memcpy(target_ + bytes_, source, bytes);
    bytes_ += bytes;
  }

  std::byte* target_;
  size_t bytes_ = 0;
};

/// Writes each type in the oldest version that can hold it, since TFHE-rs reads all older ones.
/// Returns the file's size.
size_t write_integer(const BlockShape& shape, const fhegpu_tfhe_rs_integer& integer,
                     const u64* words, void* target) {
  constexpr u32 kVersion0 = 0;
  constexpr u32 kVersion1 = 1;
  Encoder file(target);
  file.text(kHeaderVersion);
  file.numbers(kVersionedMode);
  file.text(kVersioningScheme);
  file.text(std::string(kTypePrefix).append(kTypes.at(integer.type - FHEGPU_TFHE_RS_UINT)));
  file.numbers(kVersion1, kVersion0, kVersion0);
  if (integer.type != FHEGPU_TFHE_RS_BOOL) file.numbers(u64{integer.blocks});

  const bool is_keyswitch32 = shape.pattern == AtomicPattern::kKeySwitch32;
  for (size_t block = 0; block < integer.blocks; ++block) {
    file.numbers(is_keyswitch32 ? kVersion1 : kVersion0, kVersion0);
    file.items(words + block * shape.words, shape.words);
    file.numbers(kVersion0, u128{0}, u64{64});  // The modulus 2^64.
    constexpr u64 kNoiseLevel = 1;
    for (const u64 value : {shape.largest_degree(integer.type), kNoiseLevel, shape.message_modulus,
                            shape.carry_modulus}) {
      file.numbers(kVersion0, value);
    }
    // Variant 1 is KeySwitch32 in an AtomicPatternKind, and BootstrapKeyswitch in a PBSOrder.
    file.numbers(kVersion0, shape.pattern == AtomicPattern::kKeyswitchBootstrap ? 0U : 1U);
  }
  file.numbers(kVersion0);
  file.items(static_cast<const char*>(integer.tag), integer.tag_bytes);
  return file.bytes();
}

}  // namespace
}  // namespace fhegpu::kernels::tfhe_rs

using namespace fhegpu::kernels;

fhegpu_status fhegpu_tfhe_rs_read_integer(const fhegpu_parameter_set* set, const void* file,
                                          size_t file_bytes, fhegpu_tfhe_rs_integer* integer,
                                          uint64_t* words, size_t word_capacity) {
  return status_of([&] {
    const auto shape = tfhe_rs::BlockShape::of(set);
    if (file_bytes > 0) require_not_null(file, "file");
    const std::span bytes(static_cast<const std::byte*>(file), file_bytes);
    const auto [type, lwe_offsets, tag] = tfhe_rs::read_integer(shape, bytes);
    const size_t word_count = lwe_offsets.size() * shape.words;
    if (words != nullptr && word_capacity < word_count) {
      throw InvalidArgument("word_capacity: is ", word_capacity, ", but the file has ", word_count,
                            " words");
    }
    const fhegpu_tfhe_rs_integer found{
        sizeof(found), type, lwe_offsets.size(), word_count, bytes.data() + tag.offset, tag.bytes};
    write_sized(found, integer, "integer");
    if (words == nullptr) return;
    for (size_t block = 0; block < lwe_offsets.size(); ++block)
      std::memcpy(words + block * shape.words, &bytes[lwe_offsets[block]], shape.lwe_bytes());
  });
}

fhegpu_status fhegpu_tfhe_rs_write_integer(const fhegpu_parameter_set* set,
                                           const fhegpu_tfhe_rs_integer* integer,
                                           const uint64_t* words, void* file, size_t file_capacity,
                                           size_t* file_bytes) {
  return status_of([&] {
    const auto shape = tfhe_rs::BlockShape::of(set);
    require_not_null(integer, "integer");
    require_not_null(file_bytes, "file_bytes");
    const auto given = read_sized(integer, "integer", tfhe_rs::kFirstIntegerBytes);
    require_range("integer.type", given.type, FHEGPU_TFHE_RS_UINT, FHEGPU_TFHE_RS_BOOL);
    if (given.type == FHEGPU_TFHE_RS_BOOL)
      require_range("integer.blocks", given.blocks, 1, 1, "a boolean is one block");
    require_range("integer.blocks", given.blocks, 1, UINT32_MAX);
    if (given.word_count != given.blocks * shape.words) {
      throw InvalidArgument("integer.word_count: is ", given.word_count, "; expected ",
                            given.blocks, " blocks of ", shape.words, " words");
    }
    require_not_null(words, "words");
    total_bytes("integer.tag_bytes", given.tag_bytes, 1);
    if (given.tag_bytes > 0) require_not_null(given.tag, "integer.tag");

    const size_t bytes = tfhe_rs::write_integer(shape, given, words, nullptr);
    if (file != nullptr) {
      if (file_capacity < bytes)
        throw InvalidArgument("file_capacity: is ", file_capacity, ", but the file takes ", bytes);
      tfhe_rs::write_integer(shape, given, words, file);
    }
    *file_bytes = bytes;
  });
}
