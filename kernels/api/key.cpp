#include "kernels/api/key.hpp"

#include <algorithm>
#include <array>

#include "kernels/keyswitch/layout.hpp"

namespace fhegpu::kernels {
namespace {

/// A chunk's expanded rows take about this much, so that an import needs little memory.
constexpr size_t kChunkBytes = size_t{32} << 20;

const char* kind_name(fhegpu_key_kind kind) {
  if (kind == FHEGPU_KEYSWITCH_KEY) return "keyswitch key";
  return kind == FHEGPU_BOOTSTRAP_KEY ? "bootstrap key" : "keybundle key";
}

std::string place_of(const Context& context) {
  const std::optional<int> gpu = context.gpu();
  return gpu ? "GPU " + std::to_string(*gpu) : "the host";
}

struct NamedValue {
  const char* name;
  i64 value;
};

/// The members of a set that decide the words of a key of this kind.
std::array<NamedValue, 7> shape_of(const ParameterSet& set, fhegpu_key_kind kind) {
  const BootstrapShape& shape = set.bootstrap;
  const bool switches = kind == FHEGPU_KEYSWITCH_KEY;
  const Gadget gadget = switches ? set.keyswitch.gadget : shape.gadget;
  return {{{"word_bytes", static_cast<i64>(bytes_of(shape.width))},
           {"lwe_dimension", shape.lwe_dimension},
           {"glwe_dimension", shape.glwe_size - 1},
           {"polynomial_size", shape.polynomial_size},
           {switches ? "keyswitch_base_log" : "pbs_base_log", gadget.base_log},
           {switches ? "keyswitch_levels" : "pbs_levels", gadget.levels},
           switches ? NamedValue{"small_modulus_bits", set.keyswitch.modulus_bits}
                    : NamedValue{"grouping_factor", shape.grouping}}};
}

}  // namespace

template <class T>
std::shared_ptr<T> Key::uploaded(const std::vector<T>& values) const {
  std::shared_ptr<T> array = allocate_in<T>(context_, values.size(), "a transform's constants");
  context_->copy(array.get(), values.data(), values.size() * sizeof(T), context_->import_stream());
  return array;
}

Key::Key(SharedContext context, const ParameterSet& set, fhegpu_key_kind kind, KeyForm form,
         const KeyEncoding& encoding)
    : context_(std::move(context)), set_(set), kind_(kind), form_(form), encoding_(encoding) {
  const std::string purpose =
      std::string(form.limbs.exact() ? "the exact " : "the ") + kind_name(kind);
  memory_ = allocate_in<std::byte>(context_, memory_bytes(), purpose);
  if (kind != FHEGPU_BOOTSTRAP_KEY) return;
  const u32 size = set.bootstrap.polynomial_size;
  if (form.primes > 0) {
    const std::shared_ptr<ntt::Factor> values = uploaded(ntt::Tables::compute(size));
    ntt_tables_ = ntt::Tables(values.get(), size);
    table_values_ = values;
  } else {
    const std::shared_ptr<Complex> values = uploaded(FourierTables::compute(size));
    fourier_tables_ = FourierTables(values.get(), size);
    table_values_ = values;
  }
}

BootstrapKey Key::bootstrap_key() const {
  if (form_.primes == 0) return {ggsws(), fourier_tables_};
  auto* const cells = reinterpret_cast<ntt::Cell*>(memory_.get());
  return {{}, {}, ntt::Ggsws::of(cells, set_.bootstrap, form_.primes), ntt_tables_};
}

KeyEncoding Key::plain_encoding(const ParameterSet& set, fhegpu_key_kind kind) {
  if (kind == FHEGPU_KEYSWITCH_KEY) {
    return {.mask_words = set.keyswitch.output_dimension,
            .body_words = 1,
            .modulus_bits = set.keyswitch.modulus_bits};
  }
  return {.mask_words = set.bootstrap.large_dimension(),
          .body_words = set.bootstrap.polynomial_size,
          .modulus_bits = bits_of(set.width())};
}

size_t Key::rows() const {
  if (kind_ != FHEGPU_KEYSWITCH_KEY) return set_.bootstrap.ggsws() * set_.bootstrap.rows();
  return size_t{set_.keyswitch.input_dimension} * set_.keyswitch.gadget.levels;
}

size_t Key::memory_bytes() const {
  if (kind_ == FHEGPU_KEYSWITCH_KEY) return context_->keyswitch_key_bytes(set_.keyswitch);
  return set_.bootstrap.ggsws() * form_.ggsw_bytes(set_.bootstrap);
}

size_t Key::chunk_rows() const {
  // The key's own layout can be written only in whole multiples of this many rows.
  const size_t unit = kind_ == FHEGPU_KEYSWITCH_KEY
                          ? KeyswitchLayout::kSliceDepth * set_.keyswitch.gadget.levels
                          : set_.bootstrap.rows() * (form_.interleaved ? kInterleavedGgsws : 1);
  const size_t units = kChunkBytes / (unit * encoding_.row_words() * sizeof(u64));
  return std::min(rows(), std::max<size_t>(1, units) * unit);
}

FourierGgsws Key::ggsws() const {
  return FourierGgsws::key(reinterpret_cast<Complex*>(memory_.get()), set_.bootstrap, form_);
}

Key::ImportBuffers Key::allocate_buffers() const {
  const std::string purpose = "the import of a key";
  ImportBuffers buffers;
  buffers.stored = allocate_in<std::byte>(context_, chunk_rows() * stored_row_bytes(), purpose);
  if (kind_ == FHEGPU_KEYBUNDLE_KEY) return buffers;
  buffers.expanded = allocate_in<u64>(context_, chunk_rows() * encoding_.row_words(), purpose);
  if (kind_ == FHEGPU_KEYSWITCH_KEY || form_.primes > 0) return buffers;
  buffers.twiddles = uploaded(FixedTwiddle::table(set_.bootstrap.polynomial_size));
  buffers.scratch_bytes =
      context_->transform_scratch_bytes(ggsws(), chunk_rows() / set_.bootstrap.rows());
  buffers.scratch = allocate_in<std::byte>(context_, buffers.scratch_bytes, purpose);
  return buffers;
}

void Key::convert_chunk(size_t first_row, size_t count) const {
  const StoredRows stored{encoding_, buffers_.stored.get(), first_row, count};
  if (kind_ == FHEGPU_KEYBUNDLE_KEY) {
    auto* const words = reinterpret_cast<u64*>(memory_.get());
    return context_->expand(stored, words + first_row * encoding_.row_words());
  }
  u64* const expanded = buffers_.expanded.get();
  context_->expand(stored, expanded);
  if (kind_ == FHEGPU_KEYSWITCH_KEY) {
    const size_t levels = set_.keyswitch.gadget.levels;
    return context_->store(
        set_.keyswitch,
        {expanded, static_cast<u32>(first_row / levels), static_cast<u32>(count / levels)},
        keyswitch_key());
  }
  const size_t ggsw_rows = set_.bootstrap.rows();
  const BootstrapKey target = bootstrap_key().from(first_row / ggsw_rows);
  if (form_.primes > 0) {
    return context_->transform({expanded, set_.bootstrap}, count / ggsw_rows, target.ntt_ggsws,
                               target.ntt_tables);
  }
  context_->transform({expanded, set_.bootstrap}, count / ggsw_rows, target.ggsws,
                      buffers_.twiddles.get(),
                      Scratch({buffers_.scratch.get(), buffers_.scratch_bytes}));
}

void Key::import_piece(std::span<const std::byte> piece) {
  if (piece.size() > missing_bytes()) {
    throw InvalidArgument("piece: has ", piece.size(), " bytes, but the ", kind_name(kind_),
                          " lacks only ", missing_bytes(), " of its ", imported_ + missing_bytes());
  }
  if (piece.empty()) return;
  if (!buffers_.stored) buffers_ = allocate_buffers();
  void* const stream = context_->import_stream();
  const size_t chunk_bytes = chunk_rows() * stored_row_bytes();
  while (!piece.empty()) {
    const size_t collected = imported_ % chunk_bytes;
    const size_t bytes = std::min(piece.size(), chunk_bytes - collected);
    context_->copy(buffers_.stored.get() + collected, piece.data(), bytes, stream);
    const bool ends_key = bytes == missing_bytes();
    if (ends_key || collected + bytes == chunk_bytes) {
      convert_chunk(imported_ / chunk_bytes * chunk_rows(),
                    (collected + bytes) / stored_row_bytes());
    }
    if (ends_key) {
      context_->synchronize(stream);
      buffers_ = {};
    }
    imported_ += bytes;
    piece = piece.subspan(bytes);
  }
}

void Key::require_fit(const char* name, const Context& context, const ParameterSet& set,
                      fhegpu_key_kind kind, KeyForm form) const {
  if (kind != kind_) throw InvalidArgument(name, ": is a ", kind_name(kind_));
  if (context.gpu() != context_->gpu()) {
    throw InvalidArgument(name, ": is on ", place_of(*context_), ", but the plan is for ",
                          place_of(context));
  }
  const auto own = shape_of(set_, kind);
  const auto wanted = shape_of(set, kind);
  for (size_t i = 0; i < own.size(); ++i) {
    if (own[i].value == wanted[i].value) continue;
    throw InvalidArgument(name, ": its ", own[i].name, " is ", own[i].value, ", but the plan's is ",
                          wanted[i].value);
  }
  if (form != form_) {
    throw InvalidArgument(name,
                          ": is in the form of another variant; create it with the plan's set "
                          "and the plan's options.variant");
  }
  if (missing_bytes() > 0) {
    throw InvalidArgument(name, ": ", missing_bytes(), " of its bytes have yet to be imported");
  }
}

}  // namespace fhegpu::kernels
