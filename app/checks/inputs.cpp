#include "app/checks/inputs.hpp"

#include <numeric>
#include <set>

#include "app/model/host.hpp"
#include "app/reference/bootstrap.hpp"
#include "app/reference/decomposition.hpp"
#include "app/reference/glwe_key.hpp"
#include "app/reference/lwe.hpp"
#include "app/reference/modulus_switch.hpp"
#include "app/reference/packing.hpp"

namespace fhegpu::checks {
namespace {

constexpr Word kHalfTurn = Word{1} << 63;
/// The mean distance, in words, from one edge case to the next.
constexpr size_t kEdgeSpacing = 16;

/// Returns the key of a case's random stream. It chains AES under `seed` over the case's label, so
/// that each case has a stream of its own.
Seed case_key(Seed seed, const std::string& text) {
  const reference::Aes aes(seed);
  Seed key = 0;
  for (const unsigned char character : text) {
    key ^= character;
    aes.encrypt({&key, 1});
  }
  return key;
}

/// Returns each centre and the two ties half a `step` from it, each with its two neighbours on
/// the set's torus.
std::vector<Word> around_ties(const Parameters& set, const std::vector<Word>& centres, Word step) {
  const Word unit = Word{1} << (kWordBits - set.torus_bits);
  std::vector<Word> edges;
  for (const Word centre : centres) {
    for (const Word point : {centre - step / 2, centre, centre + step / 2}) {
      edges.insert(edges.end(), {point - unit, point, point + unit});
    }
  }
  return edges;
}

/// Returns words that lie at and beside the ties of the rounding and of the digits once they are
/// multiplied by `factor`, as the packing does first. `AnyWord` is Word or Torus128.
template <class AnyWord>
std::vector<AnyWord> packing_edges(Decomposition decomposition, Word factor) {
  const auto step = reference::level_weight<AnyWord>(decomposition, 0);
  std::vector<AnyWord> edges;
  for (const int digits : {0, 1, decomposition.levels}) {
    const AnyWord centre = digits == 0 ? 0 : step << (digits * decomposition.base_log - 1);
    for (const AnyWord point : {centre - step / 2, centre, centre + step / 2}) {
      edges.insert(edges.end(), {point / factor - 1, point / factor});
    }
  }
  return edges;
}

}  // namespace

Word input_plaintext(const KeyMaterial& keys, Word message) {
  const Parameters& set = keys.parameters();
  const bool is_moved = set.declared.constant_tables && keys.backend().black_box;
  return message * set.delta() + (is_moved ? set.delta() / 2 : 0);
}

Word modulus_mask(const Parameters& set, KeyChoice key) {
  return ~Word{0} << (kWordBits - set.modulus_bits(key));
}

std::vector<Word> decomposition_edges(const Parameters& set, Decomposition decomposition) {
  // A digit of half the base is the tie between a positive and a negative digit. The centres have
  // it at each level alone, and at all levels up to that one, where a carry runs through them.
  std::vector<Word> centres{0};
  Word every_half_base = 0;
  for (int level = 0; level < decomposition.levels; ++level) {
    const Word half_base = reference::level_weight(decomposition, level)
                           << (decomposition.base_log - 1);
    every_half_base += half_base;
    centres.insert(centres.end(), {half_base, -half_base, kHalfTurn + half_base, every_half_base});
  }
  return around_ties(set, centres, reference::level_weight(decomposition, 0));
}

std::vector<Word> modulus_switch_edges(const Parameters& set) {
  const Word step = Word{1} << (kWordBits - set.degree_bits());
  return around_ties(
      set, {0, step, -step, kHalfTurn / 2, kHalfTurn - step, kHalfTurn, -kHalfTurn / 2}, step);
}

Inputs::Inputs(Seed seed, const harness::CaseId& id) : stream_(case_key(seed, id.label())) {}

LweList Inputs::uniform_ciphertexts(const Parameters& set, KeyChoice key, size_t count) {
  require_host_bytes(count * backends::lwe_words(set, key) * sizeof(Word), "the inputs");
  LweList list(count, backends::lwe_words(set, key));
  fill(list.values());
  for (Word& word : list.values()) word &= modulus_mask(set, key);
  return list;
}

LweList Inputs::ciphertexts(const KeyMaterial& keys, KeyChoice key, size_t count) {
  const Parameters& set = keys.parameters();
  const bool large = key == KeyChoice::kLarge;
  const std::vector<Word> edges =
      large ? decomposition_edges(set, set.keyswitch) : modulus_switch_edges(set);
  const Word in_modulus = modulus_mask(set, key);

  LweList list = uniform_ciphertexts(set, key, count);
  const auto words = list.values();
  for (size_t i = below(kEdgeSpacing); i < words.size(); i += 1 + below(2 * kEdgeSpacing - 1)) {
    words[i] = edges[below(edges.size())] & in_modulus;
  }
  const Word first_message = word();
  for (size_t c = 0; c < count; ++c)
    encrypt(keys, key, input_plaintext(keys, first_message + c), list[c]);
  if (!large && set.declared.constant_tables && !keys.backend().black_box) {
    for (size_t c = 0; c < count; c += 2) move_to_change_of_sign(keys, list[c]);
  }
  return list;
}

/// Changes the body by whole degrees, so that the switched phase is one of -1, 0, N - 1 and N. A
/// rotation that is off by one, in either direction, then negates half of such outputs.
void Inputs::move_to_change_of_sign(const KeyMaterial& keys, std::span<Word> lwe) {
  const Parameters& set = keys.parameters();
  const DegreeList degrees =
      reference::switch_modulus(set, LweList({lwe.begin(), lwe.end()}, lwe.size()));
  const Word to_zero = reference::total_rotation(set, degrees[0], keys.secrets().small);
  const Word corner = below(4);
  lwe.back() += (to_zero + corner / 2 * set.polynomial_size - corner % 2)
                << (kWordBits - set.degree_bits());
}

void Inputs::encrypt(const KeyMaterial& keys, KeyChoice key, Word plaintext, std::span<Word> lwe) {
  const Parameters& set = keys.parameters();
  const Word noise = stream_.noise(key == KeyChoice::kLarge ? set.glwe_noise : set.lwe_noise,
                                   set.modulus_bits(key));
  reference::set_phase(lwe, keys.secrets().of(key), (plaintext + noise) & modulus_mask(set, key));
}

template <class AnyWord>
Rows<AnyWord, LweKind> Inputs::uniform_packing_inputs(const KeyMaterial& keys, size_t count) {
  const size_t width = keys.companions().packing_of<AnyWord>()->input_dimension() + 1;
  require_host_bytes(count * width * sizeof(AnyWord), "the inputs");
  Rows<AnyWord, LweKind> list(count, width);
  fill(list.values());
  return list;
}

template <class AnyWord>
Rows<AnyWord, LweKind> Inputs::packing_inputs(const KeyMaterial& keys, size_t count) {
  const std::vector<AnyWord> edges =
      packing_edges<AnyWord>(keys.companions().packing_of<AnyWord>()->packing().decomposition,
                             reference::packing_factor<AnyWord>(keys.parameters()));
  Rows<AnyWord, LweKind> list = uniform_packing_inputs<AnyWord>(keys, count);
  const auto words = list.values();
  for (size_t i = 0; i < words.size(); i += 1 + below(2 * kEdgeSpacing - 1)) {
    words[i] = edges[below(edges.size())];
  }
  return list;
}

template LweList Inputs::uniform_packing_inputs<Word>(const KeyMaterial&, size_t);
template LweList128 Inputs::uniform_packing_inputs<Torus128>(const KeyMaterial&, size_t);
template LweList Inputs::packing_inputs<Word>(const KeyMaterial&, size_t);
template LweList128 Inputs::packing_inputs<Torus128>(const KeyMaterial&, size_t);

LweList Inputs::packed_list(const Packing& packing, size_t count) {
  LweList list(1, packing.list_words(count));
  fill(list.values());
  // In a valid list, the bits after each GLWE's last value are zero.
  for (size_t first = 0; first < count; first += packing.lwes_per_glwe) {
    const size_t lwes = std::min(packing.lwes_per_glwe, count - first);
    const size_t words = packing.stored_words(lwes);
    const size_t padding_bits =
        words * kWordBits - (packing.mask_words() + lwes) * packing.storage_bits;
    list[0][packing.list_words(first) + words - 1] >>= padding_bits;
  }
  return list;
}

LweList Inputs::noise_samples(const KeyMaterial& keys, KeyChoice key, size_t count) {
  const Parameters& set = keys.parameters();
  LweList list = uniform_ciphertexts(set, key, count);
  if (!keys.backend().black_box) return list;
  for (size_t c = 0; c < count; ++c) encrypt(keys, key, input_plaintext(keys, word()), list[c]);
  return list;
}

std::vector<Word> Inputs::table_of_random_function(const Parameters& set) {
  if (set.declared.constant_tables) {
    // Zero and half a turn are left out, since they are their own negatives.
    const Word magnitude =
        (1 + below(std::max<Word>(1, set.plaintext_modulus() - 1))) * set.delta();
    const Word constant = below(2) == 0 ? magnitude : -magnitude;
    std::vector<Word> table(set.large_dimension());
    table.resize(set.glwe_words(), set.declared.gate_tables ? reference::kEighth : constant);
    return table;
  }
  std::vector<Word> values(set.plaintext_modulus());
  for (Word& value : values) value = below(values.size());
  return reference::lookup_table(set, [&](Word m) { return values[m]; });
}

GlweList Inputs::random_tables(const KeyMaterial& keys, size_t count) {
  const Parameters& set = keys.parameters();
  GlweList tables(count, set.glwe_words());
  stream_.fill(tables.values(), set.torus_bits);
  for (size_t t = 0; t < count && set.declared.plain_tables; ++t)
    std::ranges::fill(tables[t].first(set.large_dimension()), 0);
  if (!keys.backend().black_box && !set.declared.constant_tables) return tables;

  // The others get encryptions of lookup tables under these masks, which may be zero.
  const reference::GlweKey secret(set, keys.secrets().large);
  for (size_t t = 0; t < count; ++t) {
    const std::vector<Word> plain = table_of_random_function(set);
    const auto body = tables[t].last(set.polynomial_size);
    std::ranges::copy(std::span(plain).last(body.size()), body.begin());
    secret.add_mask_product(tables[t], body);
  }
  return tables;
}

GlweList Inputs::lookup_tables(const Parameters& set) {
  GlweList tables(2, set.glwe_words());
  std::ranges::copy(set.declared.constant_tables
                        ? table_of_random_function(set)
                        : reference::lookup_table(set, [](Word m) { return m; }),
                    tables[0].begin());
  std::ranges::copy(table_of_random_function(set), tables[1].begin());
  return tables;
}

GlweList Inputs::tables(const KeyMaterial& keys) {
  GlweList tables = random_tables(keys, 5);
  const GlweList lookups = lookup_tables(keys.parameters());
  std::ranges::copy(lookups.values(), tables.values().subspan(tables.width()).begin());
  return tables;
}

backends::IndexArray Inputs::permutation(size_t batch) {
  if (batch % 2 == 0) return {};
  std::vector<std::uint32_t> indices(batch);
  std::iota(indices.begin(), indices.end(), 0);
  // std::shuffle differs between standard libraries, and a seed must replay anywhere.
  for (size_t i = batch; i > 1; --i) std::swap(indices[i - 1], indices[below(i)]);
  return {indices};
}

backends::IndexArray Inputs::derangement(size_t batch) {
  std::vector<std::uint32_t> indices(batch);
  std::iota(indices.begin(), indices.end(), 0);
  // Sattolo's shuffle makes one cycle through all items.
  for (size_t i = batch; i > 1; --i) std::swap(indices[i - 1], indices[below(i - 1)]);
  return {indices};
}

backends::IndexArray Inputs::random_indices(size_t batch, size_t choices) {
  std::vector<std::uint32_t> indices(batch);
  for (size_t item = 1; item < batch; ++item) {
    indices[item] = static_cast<std::uint32_t>(below(choices));
  }
  return {indices};
}

std::vector<size_t> Inputs::sample(size_t count, size_t most) {
  if (count <= most) {
    std::vector<size_t> all(count);
    std::iota(all.begin(), all.end(), 0);
    return all;
  }
  std::set<size_t> chosen{count - 1};
  if (most > 1) chosen.insert(0);
  while (chosen.size() < most) chosen.insert(below(count));
  return {chosen.begin(), chosen.end()};
}

}  // namespace fhegpu::checks
