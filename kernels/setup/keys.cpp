// The C interface's functions for keys, which create one of any kind and import its words.

#include "kernels/setup/keys.hpp"

#include <algorithm>
#include <cstring>

#include "kernels/api/c_calls.hpp"
#include "kernels/bootstrap/bootstrap.hpp"
#include "kernels/keyswitch/keyswitch.hpp"
#include "kernels/keyswitch/plan.hpp"
#include "kernels/packing/packing.hpp"
#include "kernels/squash/squash.hpp"

namespace fhegpu::kernels {

/// Imports a key a chunk of rows at a time, so that it needs little memory beside the key itself.
/// The caller's pieces collect in a buffer. A full one is expanded to whole rows of 64-bit words,
/// which the key's operation then transforms or rearranges into the form that its kernels read.
class KeyImport {
 public:
  /// Allocates the buffers. The key must outlive this.
  explicit KeyImport(Key& key);

  /// Takes the next bytes of the key, which must be no more than it lacks.
  void add(std::span<const std::byte> piece);

 private:
  /// Returns the rows of a chunk: about 32 MiB when expanded, in units that can be converted alone.
  [[nodiscard]] size_t rows_per_chunk() const;
  /// Expands the rows in `stored_`, and writes them to their place in the key.
  void convert_chunk(size_t first_row, size_t rows) const;

  Key& key_;
  const KeyLayout& layout_;
  const Context& context_;
  size_t chunk_rows_;
  size_t imported_bytes_ = 0;
  std::shared_ptr<std::byte> stored_;  ///< One chunk, as the caller stores it.
  std::shared_ptr<u64> expanded_;      ///< One chunk, as whole rows of 64-bit words.
  std::shared_ptr<fft::FixedTwiddle> twiddles_;
  std::shared_ptr<std::byte> scratch_;
  size_t scratch_bytes_ = 0;
};

KeyImport::KeyImport(Key& key)
    : key_(key), layout_(key.layout()), context_(*key.context()), chunk_rows_(rows_per_chunk()) {
  const std::string purpose = "the import of a key";
  const SharedContext& owner = key.context();
  stored_ = allocate_in<std::byte>(owner, chunk_rows_ * layout_.stored_row_bytes(), purpose);
  if (layout_.is_plain()) return;
  expanded_ = allocate_in<u64>(owner, chunk_rows_ * layout_.encoding.row_words(), purpose);
  if (!layout_.has_spectra() || key.form().primes > 0) return;

  const BootstrapShape& shape = layout_.set.bootstrap;
  if (layout_.kind == FHEGPU_BOOTSTRAP_KEY)
    twiddles_ = upload_to(owner, fft::FixedTwiddle::table(shape.polynomial_size), purpose);
  scratch_bytes_ = bootstrap::Implementation::on(context_)->transform_scratch_bytes(
      key.bootstrap_key().ggsws, chunk_rows_ / shape.rows());
  scratch_ = allocate_in<std::byte>(owner, scratch_bytes_, purpose);
}

size_t KeyImport::rows_per_chunk() const {
  constexpr size_t kExpandedChunkBytes = size_t{32} << 20;
  // The key's own form can be written only in whole multiples of this many rows.
  size_t unit = 1;
  if (layout_.switches_keys()) unit = keyswitch::KeyswitchLayout::kSliceDepth * layout_.levels();
  if (layout_.has_spectra()) {
    // The host interleaves all terms of a step; see fft::SquareGgsws.
    const u32 on_gpu = key_.form().interleaved ? kInterleavedGgsws : 1;
    unit = layout_.set.bootstrap.rows() * (context_.gpu() ? on_gpu : layout_.set.bootstrap.terms());
  }
  const size_t units = kExpandedChunkBytes / (unit * layout_.encoding.row_words() * sizeof(u64));
  return std::min(layout_.rows, std::max<size_t>(1, units) * unit);
}

void KeyImport::convert_chunk(size_t first_row, size_t rows) const {
  const StoredRows stored{layout_.encoding, stored_.get(), first_row, rows};
  if (layout_.is_plain())
    return context_.expand(stored, key_.words() + first_row * layout_.encoding.row_words());
  context_.expand(stored, expanded_.get());

  if (layout_.switches_keys()) {
    const KeyswitchRows part{expanded_.get(), static_cast<u32>(first_row / layout_.levels()),
                             static_cast<u32>(rows / layout_.levels())};
    if (layout_.packs()) {
      packing::Implementation::on(context_)->store_key(layout_.packing, part, key_.keyswitch_key());
    } else {
      keyswitch::Implementation::on(context_)->store_key(layout_.set.keyswitch, part,
                                                         key_.keyswitch_key());
    }
    return;
  }
  const BootstrapShape& shape = layout_.set.bootstrap;
  const CoefficientGgsws<const u64> source{expanded_.get(), shape};
  const size_t ggsws = rows / shape.rows();
  const BootstrapKey target = key_.bootstrap_key().from(first_row / shape.rows());
  const Scratch scratch({scratch_.get(), scratch_bytes_});
  if (layout_.kind == FHEGPU_SQUASHING_KEY) {
    squash::Implementation::on(context_)->transform_key(source, ggsws, target, scratch);
  } else {
    bootstrap::Implementation::on(context_)->transform_key(source, ggsws, target, twiddles_.get(),
                                                           scratch);
  }
}

void KeyImport::add(std::span<const std::byte> piece) {
  void* const stream = context_.import_stream();
  const size_t chunk_bytes = chunk_rows_ * layout_.stored_row_bytes();
  while (!piece.empty()) {
    const size_t collected = imported_bytes_ % chunk_bytes;
    const size_t bytes = std::min(piece.size(), chunk_bytes - collected);
    context_.copy(stored_.get() + collected, piece.data(), bytes, stream);
    const bool ends_key = bytes == key_.missing_bytes();
    if (ends_key || collected + bytes == chunk_bytes) {
      convert_chunk(imported_bytes_ / chunk_bytes * chunk_rows_,
                    (collected + bytes) / layout_.stored_row_bytes());
    }
    if (ends_key) context_.synchronize(stream);
    imported_bytes_ += bytes;
    key_.count_as_imported(bytes);
    piece = piece.subspan(bytes);
  }
}

fhegpu_key* new_key(const SharedContext& context, const KeyLayout& layout, KeyForm form) {
  const auto memory_bytes = [&]() -> size_t {
    if (layout.packs()) return packing::Implementation::on(*context)->key_bytes(layout.packing);
    if (layout.switches_keys())
      return keyswitch::Implementation::on(*context)->key_bytes(layout.set.keyswitch);
    if (layout.is_plain()) return layout.rows * layout.encoding.row_words() * sizeof(u64);
    return layout.set.bootstrap.ggsws() * form.ggsw_bytes(layout.set.bootstrap);
  };
  return new fhegpu_key{Key(context, layout, form, memory_bytes())};
}

}  // namespace fhegpu::kernels

using namespace fhegpu::kernels;

namespace {

/// The size of fhegpu_key_options in its first release; see read_sized().
constexpr size_t kFirstKeyOptionsBytes = 32;

u128 little_endian(const uint8_t (&bytes)[16]) {
  u128 number = 0;
  std::memcpy(&number, bytes, sizeof(number));
  return number;
}

/// Checks the caller's options for the size of a stored word and for a seed, and applies them.
KeyEncoding as_stored(KeyEncoding encoding, const fhegpu_key_options& options) {
  const u32 narrowest = encoding.modulus_bits == 64 ? sizeof(u64) : sizeof(u32);
  const size_t word_bytes = options.word_bytes == 0 ? narrowest : options.word_bytes;
  require_power_of_two("options.word_bytes", word_bytes, narrowest, sizeof(u64),
                       "only keys with a modulus of at most 2^32 have words of 4 bytes");
  encoding.word_bytes = static_cast<u32>(word_bytes);
  if (const fhegpu_mask_seed* seed = options.seed) {
    require_range("options.seed.first_byte", seed->first_byte, 0, 15);
    encoding.seeded = true;
    encoding.masks = AesStream(little_endian(seed->key), little_endian(seed->counter));
    encoding.first_mask_byte = seed->first_byte;
  }
  return encoding;
}

}  // namespace

fhegpu_status fhegpu_key_create(const fhegpu_context* context, const fhegpu_parameter_set* set,
                                fhegpu_key_kind kind, const fhegpu_key_options* options,
                                fhegpu_key** key) {
  return create(key, "key", [&] {
    const SharedContext& owner = context_of(context);
    require_range("kind", kind, FHEGPU_KEYSWITCH_KEY, FHEGPU_SQUASHING_DRIFT_KEY);
    KeyLayout layout = KeyLayout::of(set, kind);
    const fhegpu_key_options chosen = read_sized(options, "options", kFirstKeyOptionsBytes);
    require_known_variant(*owner, chosen.variant);
    KeyForm form;
    if (layout.kind == FHEGPU_BOOTSTRAP_KEY) {
      form = bootstrap::Implementation::on(*owner)->key_form(
          layout.set.bootstrap, bootstrap::safe_variant(layout.set, chosen.variant));
    }
    if (kind == FHEGPU_SQUASHING_KEY) form.limbs = checked_squashing(set).limbs.in_key();
    layout.encoding = as_stored(layout.encoding, chosen);
    return new_key(owner, layout, form);
  });
}

fhegpu_status fhegpu_key_import(fhegpu_key* key, const void* piece, size_t bytes) {
  return status_of([&] {
    require_not_null(key, "key");
    if (bytes == 0) return;
    require_not_null(piece, "piece");
    const KeyLayout& layout = key->key.layout();
    if (bytes > key->key.missing_bytes()) {
      throw InvalidArgument("piece: has ", bytes, " bytes, but the ", layout.name(), " lacks only ",
                            key->key.missing_bytes(), " of its ",
                            layout.rows * layout.stored_row_bytes());
    }
    if (!key->import) key->import = std::make_shared<KeyImport>(key->key);
    key->import->add({static_cast<const std::byte*>(piece), bytes});
    if (key->key.missing_bytes() == 0) key->import.reset();
  });
}

fhegpu_status fhegpu_key_set_drift_key(fhegpu_key* key, const fhegpu_key* drift_key) {
  return status_of([&] {
    require_not_null(key, "key");
    require_not_null(drift_key, "drift_key");
    key->key.set_drift_key(drift_key->key);
  });
}

size_t fhegpu_key_missing_bytes(const fhegpu_key* key) {
  return key == nullptr ? 0 : key->key.missing_bytes();
}

size_t fhegpu_key_memory_bytes(const fhegpu_key* key) {
  return key == nullptr ? 0 : key->key.memory_bytes();
}

void fhegpu_key_destroy(fhegpu_key* key) { delete key; }
