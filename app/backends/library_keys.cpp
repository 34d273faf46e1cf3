// How a LibraryBackend imports its keys into the library, and which of them it keeps. A source is
// the KeyMaterial that supplies the words of one set's keys.
//
// The backend has five caches of one key each: for the keyswitch, the bootstrap, keybundles, the
// drift technique, and packing or squashing. The largest keys fill most of a GPU, so some requests
// first empty other caches:
//
// - A request for a keyswitch or bootstrap key drops the keybundle key, and every key of another
//   source except the drift key.
// - A request for a keybundle key drops the keyswitch and bootstrap keys of another source.
// - A request for a drift, packing or squashing key replaces only the key in its own cache.

#include <algorithm>

#include "app/backends/library_backend.hpp"
#include "app/model/host.hpp"

namespace fhegpu::backends {
namespace {

/// Cuts a key of `items` items, each of `item_words` words, into pieces of about kPieceBytes. Use
/// is a callable that takes a piece's first item and its item count. A piece is made large enough
/// to give every host thread an item to make.
template <class Use>
void in_pieces(size_t items, size_t item_words, Use use) {
  const size_t piece = std::max(host_threads(), kPieceBytes / (item_words * sizeof(Word)));
  for (size_t first = 0; first < items; first += piece) use(first, std::min(piece, items - first));
}

}  // namespace

void LibraryBackend::import_keyswitch_key(const SharedKeys& source, Key& key) const {
  const Parameters& set = source->parameters();
  in_pieces(set.large_dimension(), set.keyswitch.levels * (set.lwe_dimension + 1),
            [&](size_t first, size_t count) {
              key.import_piece(keyswitch_key_words(*source, first, count));
            });
}

void LibraryBackend::import_ggsws(const SharedKeys& source, size_t count, Key& key) const {
  in_pieces(count, source->parameters().ggsw_words(), [&](size_t first, size_t ggsws) {
    key.import_piece(bootstrap_key_words(*source, first, ggsws));
  });
}

void LibraryBackend::make_room(size_t bytes, const std::string& purpose) {
  try {
    require_bytes(bytes, purpose);
  } catch (const BackendError&) {
    for (KeyCache<Key>* cache :
         {&keyswitch_keys_, &bootstrap_keys_, &keybundle_keys_, &companion_keys_}) {
      cache->clear();
    }
    require_bytes(bytes, purpose);
  }
}

std::shared_ptr<Key> LibraryBackend::if_it_fits(Key key, const std::string& purpose) const {
  if (!gpu()) require_host_bytes(key.memory_bytes(), purpose);
  return std::make_shared<Key>(std::move(key));
}

SharedKey LibraryBackend::keyswitch_key(const SharedKeys& source) {
  bootstrap_keys_.clear_unless(source);
  companion_keys_.clear_unless(source);
  keybundle_keys_.clear();
  return keyswitch_keys_.get(source, 0, [&] {
    fhegpu_key_options options{};
    options.word_bytes = sizeof(Word);
    const auto key =
        if_it_fits({context_, library_set(source->parameters()), FHEGPU_KEYSWITCH_KEY, options},
                   "the keyswitch key");
    import_keyswitch_key(source, *key);
    return key;
  });
}

SharedKey LibraryBackend::bootstrap_key(const SharedKeys& source, size_t form,
                                        const std::function<Key()>& create) {
  keyswitch_keys_.clear_unless(source);
  companion_keys_.clear_unless(source);
  keybundle_keys_.clear();
  return bootstrap_keys_.get(source, form, [&] {
    const auto key = if_it_fits(create(), "the bootstrap key");
    import_ggsws(source, source->parameters().ggsw_count(), *key);
    return key;
  });
}

SharedKey LibraryBackend::bootstrap_key(const SharedKeys& source, const std::string& variant) {
  const Parameters& set = source->parameters();
  fhegpu_key_options options{};
  options.word_bytes = sizeof(Word);
  if (!variant.empty()) options.variant = variant.c_str();
  const size_t form =
      kernels::single_stages::key_form(context_.get(), kernel_set(set), options.variant);
  return bootstrap_key(
      source, form, [&] { return Key(context_, library_set(set), FHEGPU_BOOTSTRAP_KEY, options); });
}

SharedKey LibraryBackend::fft_key(const SharedKeys& source) {
  const kernels::ParameterSet set = kernel_set(source->parameters());
  return bootstrap_key(source, kernels::single_stages::fft_key_form(context_.get(), set), [&] {
    return Key(kernels::single_stages::new_fft_key(context_.get(), set));
  });
}

SharedKey LibraryBackend::bootstrap_key_with_drift(const SharedKeys& source,
                                                   const std::string& variant) {
  const SharedKey zeros =
      source->parameters().companions.drift ? drift_key(source->companions().drift) : nullptr;
  SharedKey key = bootstrap_key(source, variant);
  if (zeros) key->set_drift_key(*zeros);
  return key;
}

SharedKey LibraryBackend::keybundle_key(const SharedKeys& source, const Parameters& set) {
  keyswitch_keys_.clear_unless(source);
  bootstrap_keys_.clear_unless(source);
  return keybundle_keys_.get(source, set.ggsw_count(), [&] {
    make_room(set.bootstrap_key_bytes(), "the keybundle key");
    const auto key = std::make_shared<Key>(context_, library_set(set), FHEGPU_KEYBUNDLE_KEY);
    import_ggsws(source, set.ggsw_count(), *key);
    return key;
  });
}

SharedKey LibraryBackend::drift_key(const std::shared_ptr<const DriftKey>& source) {
  return drift_keys_.get(source, 0, [&] {
    fhegpu_key_options options{};
    options.word_bytes = sizeof(Word);
    const auto key =
        std::make_shared<Key>(context_, library_set(source->set), FHEGPU_DRIFT_KEY, options);
    key->import_piece(source->zeros.values());
    return key;
  });
}

template <class AnyWord>
SharedKey LibraryBackend::packing_key(const SharedKeys& source) {
  constexpr fhegpu_key_kind kKind =
      std::is_same_v<AnyWord, Word> ? FHEGPU_PACKING_KEY : FHEGPU_SQUASHED_PACKING_KEY;
  return companion_keys_.get(source, kKind, [&] {
    const PackingKey<AnyWord>& rows = *source->companions().packing_of<AnyWord>();
    auto key = if_it_fits({context_, library_set(source->parameters()), kKind}, "the packing key");
    in_pieces(rows.input_dimension(), rows.packing().key_bytes(1) / sizeof(Word),
              [&](size_t first, size_t bits) {
                key->import_piece(packing_key_words(rows, first, bits));
              });
    return key;
  });
}

template SharedKey LibraryBackend::packing_key<Word>(const SharedKeys&);
template SharedKey LibraryBackend::packing_key<Torus128>(const SharedKeys&);

SharedKey LibraryBackend::squashing_key(const SharedKeys& source) {
  return companion_keys_.get(source, FHEGPU_SQUASHING_KEY, [&] {
    const SquashingKey& ggsws = *source->companions().squashing;
    const auto key = if_it_fits({context_, library_set(source->parameters()), FHEGPU_SQUASHING_KEY},
                                "the squashing key");
    // in_pieces() counts 64-bit words, and each coefficient of this key takes two of them.
    in_pieces(ggsws.parameters().ggsw_count(), 2 * ggsws.parameters().ggsw_words(),
              [&](size_t first, size_t count) {
                key->import_piece(squashing_key_words(ggsws, first, count));
              });
    return key;
  });
}

}  // namespace fhegpu::backends
