#include "kernels/tfhe_rs/decoder.hpp"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <memory>
#include <system_error>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace fhegpu::kernels::tfhe_rs {
namespace {

static_assert(std::endian::native == std::endian::little, "numbers are read as they lie");

/// The newest release whose types this folder has been checked against.
constexpr const char* kNewestRelease = "1.8";

/// Returns what a user can do about a file of a type that is often mistaken for one that is read.
const char* advice_on(std::string_view type) {
  if (type == "ServerKey") {
    return ". A ServerKey has been through TFHE-rs's own FFT; make a CompressedServerKey from the "
           "ClientKey";
  }
  if (type == "CompressedXofKeySet") {
    return ". The keys of such a set share one stream of masks; make a CompressedServerKey from "
           "the ClientKey";
  }
  if (type.starts_with("CompressedFhe")) return ". Call its decompress() in TFHE-rs first";
  return "";
}

/// Owns the descriptor of a file that is open for reading.
class OpenFile {
 public:
  /// O_NONBLOCK keeps this from waiting for the writer of a named pipe, which is then refused.
  explicit OpenFile(std::string path)
      : path_(std::move(path)),
        descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (descriptor_ < 0) fail();
  }
  ~OpenFile() { close(descriptor_); }
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;

  [[nodiscard]] u64 bytes() const {
    struct stat status{};
    if (fstat(descriptor_, &status) != 0) fail();
    if (!S_ISREG(status.st_mode)) throw InvalidArgument(path_.c_str(), ": is not a regular file");
    return status.st_size;
  }

  void read(u64 offset, std::span<std::byte> piece) const {
    while (!piece.empty()) {
      const ssize_t got =
          pread(descriptor_, piece.data(), piece.size(), static_cast<off_t>(offset));
      if (got < 0 && errno == EINTR) continue;
      if (got < 0) fail();
      if (got == 0) throw InvalidArgument(path_.c_str(), ": was truncated after it was opened");
      piece = piece.subspan(got);
      offset += got;
    }
  }

 private:
  [[noreturn]] void fail() const {
    const std::string cause = std::generic_category().message(errno);
    throw InvalidArgument(path_.c_str(), ": cannot be read: ", cause);
  }

  std::string path_;
  int descriptor_;
};

}  // namespace

Source Source::of_file(const std::string& path) {
  const auto file = std::make_shared<const OpenFile>(path);
  return {path, file->bytes(),
          [file](u64 offset, std::span<std::byte> piece) { file->read(offset, piece); }};
}

Source Source::of_memory(std::string name, std::span<const std::byte> file) {
  return {std::move(name), file.size(), [file](u64 offset, std::span<std::byte> piece) {
            std::ranges::copy(file.subspan(offset, piece.size()), piece.begin());
          }};
}

void Decoder::take(std::span<std::byte> target) {
  if (target.size() > source_.bytes - position_) {
    throw InvalidArgument(source_.name.c_str(), ": is truncated: it ends after ", source_.bytes,
                          " bytes, in ", part_);
  }
  if (!target.empty()) source_.read(position_, target);
  position_ += target.size();
}

std::string Decoder::header_text() {
  constexpr u64 kLongest = 100;
  const u64 size = number<u64>();
  std::string text(size <= kLongest ? size : 0, '\0');
  take(std::as_writable_bytes(std::span(text)));
  // Messages quote these strings, so they must be fit for a terminal.
  const auto is_printable = [](char letter) { return letter >= ' ' && letter <= '~'; };
  if (text.empty() || !std::ranges::all_of(text, is_printable)) {
    throw InvalidArgument(source_.name.c_str(),
                          ": lacks the header of TFHE-rs's safe_serialize(); a file from plain "
                          "bincode or from serialize() states no versions, and cannot be read");
  }
  return text;
}

size_t Decoder::header(std::span<const std::string_view> types) {
  const auto require_version = [&](const char* what, std::string_view known) {
    const std::string found = header_text();
    if (found == known) return;
    unsupported(what, " has version ", found, ", but this library knows only ", known,
                ", that of TFHE-rs 1.0 to ", kNewestRelease,
                "; an older or a newer release wrote the file");
  };
  require_version("the serialization", kHeaderVersion);
  if (variant("SerializationVersioningMode", 2) != kVersionedMode) {
    unsupported("versioning is switched off; write the file again without disable_versioning()");
  }
  require_version("the versioning scheme", kVersioningScheme);

  std::string found = header_text();
  if (found.starts_with(kTypePrefix)) found.erase(0, kTypePrefix.size());
  const auto match = std::ranges::find(types, found);
  if (match != types.end()) {
    enter("the " + found);
    return match - types.begin();
  }
  std::string expected;
  for (const std::string_view type : types) expected.append(" or ").append(type);
  throw InvalidArgument(source_.name.c_str(), ": has the type ", found, "; expected",
                        expected.substr(3), advice_on(found));
}

void Decoder::end() const {
  if (position_ == source_.bytes) return;
  throw InvalidArgument(source_.name.c_str(), ": has ", source_.bytes - position_,
                        " more bytes after the end of its object, at byte ", position_);
}

bool Decoder::flag() {
  const u32 value = number<u8>();
  if (value > 1) damaged("the flag at byte ", position_ - 1, " is neither 0 nor 1");
  return value == 1;
}

void Decoder::refuse_as_newer(const char* type, const char* tag, u32 found, u32 most) const {
  unsupported(type, " has ", tag, " ", found, " at byte ", position_ - sizeof(found),
              ", but this library knows only up to ", most, ", as in TFHE-rs ", kNewestRelease,
              "; a newer release wrote the file, or it is damaged");
}

u32 Decoder::version(const char* type, u32 oldest, u32 newest) {
  const u32 found = number<u32>();
  if (found > newest) refuse_as_newer(type, "version", found, newest);
  if (found < oldest) {
    unsupported(type, " has version ", found, ", which is older than TFHE-rs 1.0; load the file ",
                "with a release of 1.x, and write it again");
  }
  return found;
}

u32 Decoder::variant(const char* type, u32 variants) {
  const u32 found = number<u32>();
  if (found >= variants) refuse_as_newer(type, "variant", found, variants - 1);
  return found;
}

u32 Decoder::choice(const char* type, u32 variants) {
  version(type);
  return variant(type, variants);
}

u32 Decoder::size(const char* type, u32 least) {
  const u64 value = wrapped(type);
  if (value < least || value > UINT32_MAX) damaged(type, " is ", value);
  return static_cast<u32>(value);
}

u64 Decoder::length(size_t item_bytes) {
  const u64 items = number<u64>();
  if (items > (source_.bytes - position_) / item_bytes) {
    throw InvalidArgument(source_.name.c_str(),
                          ": is truncated, or a length in it is damaged: ", part_, " has ", items,
                          " items of ", item_bytes, " bytes from byte ", position_,
                          " on, but the file ends after ", source_.bytes, " bytes");
  }
  return items;
}

Extent Decoder::skip_items(size_t item_bytes) {
  const u64 size = length(item_bytes) * item_bytes;
  position_ += size;
  return {position_ - size, size};
}

std::string Decoder::bytes(const char* type, size_t most) {
  const u64 size = length(1);
  if (size > most) unsupported(type, " has ", size, " bytes; the limit is ", most);
  std::string text(size, '\0');
  take(std::as_writable_bytes(std::span(text)));
  return text;
}

u32 Decoder::modulus_bits(u32 word_bits) {
  const u128 modulus = wrapped<u128>("CiphertextModulus");
  if (const u64 stated = number<u64>(); stated != word_bits)
    damaged("the modulus is for words of ", stated, " bits; expected ", word_bits);
  if (modulus == 0) return word_bits;  // Zero stands for 2^word_bits.
  for (u32 bits = 1; bits <= std::min(word_bits, 127U); ++bits) {
    if (modulus == u128{1} << bits) return bits;
  }
  return 0;
}

Distribution Decoder::distribution() {
  if (choice("DynamicDistribution", 2) == 1) return {.bound_log2 = wrapped<u32>("TUniform")};
  return {.is_gaussian = true, .deviation = wrapped<double>("Gaussian"), .mean = number<double>()};
}

AtomicPattern Decoder::atomic_pattern(bool is_pbs_order) {
  if (!is_pbs_order && choice("AtomicPatternKind", 2) == 1) return AtomicPattern::kKeySwitch32;
  return choice("PBSOrder", 2) == 0 ? AtomicPattern::kKeyswitchBootstrap
                                    : AtomicPattern::kBootstrapKeyswitch;
}

Extent Decoder::tag() {
  enter("the tag");
  version("Tag");
  return skip_items(1);
}

void Decoder::skip_public_key_parameters() {
  version("CompactPublicKeyEncryptionParameters", 1);
  wrapped("LweDimension");
  distribution();
  wrapped("MessageModulus");
  wrapped("CarryModulus");
  modulus_bits(64);
  constexpr const char* kExpansion = "CompactCiphertextListExpansionKind";
  const bool has_pbs_order = version(kExpansion, 0, 1) == 0;
  if (variant(kExpansion, 2) == 1) atomic_pattern(has_pbs_order);
  choice("SupportedCompactPkeZkScheme", 3);
}

}  // namespace fhegpu::kernels::tfhe_rs
