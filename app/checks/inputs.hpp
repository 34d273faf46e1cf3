#pragma once

// The inputs that kernels are checked on: random ciphertexts, tables and index arrays, salted with
// the edge cases that random words would almost never hit, such as the ties of a rounding.

#include "app/backends/tasks.hpp"
#include "app/harness/case_id.hpp"
#include "app/reference/random_stream.hpp"

namespace fhegpu::checks {

/// The source of a case's random inputs. They depend on the seed and the case alone, so a case
/// replays by itself. In its templates, `AnyWord` is Word or Torus128.
class Inputs {
 public:
  Inputs(Seed seed, const harness::CaseId& id);

  template <class AnyWord = Word>
  AnyWord word() {
    AnyWord value = 0;
    fill(std::span(&value, 1));
    return value;
  }
  /// Returns a random number in [0, bound).
  Word below(Word bound) { return word() % bound; }
  void fill(std::span<Word> words) { stream_.fill(words); }
  void fill(std::span<Torus128> words) { stream_.fill(words); }

  /// Returns encryptions of every message in turn, padding bit included. About one mask word in 16
  /// is an edge case of the operation that takes ciphertexts under `key`: the keyswitch for the
  /// large key, and the modulus switch for the small one. A constant table shows only the sign of a
  /// phase, so for such tables every second small ciphertext is moved to where that sign changes.
  LweList ciphertexts(const KeyMaterial& keys, KeyChoice key, size_t count);

  /// Makes `lwe`, whose mask is already drawn, an encryption of `plaintext` with fresh noise.
  void encrypt(const KeyMaterial& keys, KeyChoice key, Word plaintext, std::span<Word> lwe);

  /// Returns ciphertexts of uniformly random words, bodies included, so their phases are random
  /// too.
  LweList uniform_ciphertexts(const Parameters& set, KeyChoice key, size_t count);

  /// Returns uniformly random inputs for the set's packing keyswitch of `AnyWord`s.
  template <class AnyWord>
  Rows<AnyWord, LweKind> uniform_packing_inputs(const KeyMaterial& keys, size_t count);
  /// Returns random inputs for the packing keyswitch, in which about one word in 16 is an edge case
  /// of its gadget decomposition.
  template <class AnyWord>
  Rows<AnyWord, LweKind> packing_inputs(const KeyMaterial& keys, size_t count);

  /// Returns a packed list of `count` values, as one row. It is made of random bits, which are a
  /// valid list too: the secret key says what each of its values must decompress to.
  LweList packed_list(const Packing& packing, size_t count);

  /// Returns uniformly random ciphertexts, as the noise formulas assume. A black box may round as
  /// it likes, so it gets what decrypts alike under any rounding: encryptions of messages, whose
  /// masks are still uniform. For the same reason random_tables() gives it encrypted lookup tables.
  LweList noise_samples(const KeyMaterial& keys, KeyChoice key, size_t count);
  /// Returns uniformly random GLWEs as tables. Their neighbouring coefficients differ, unlike those
  /// of a lookup table, so they show a rotation that is off by one. Their outputs' variance also
  /// has the sharpest limit. A plugin that declares plain tables gets them without a mask, and one
  /// that declares constant tables gets random constants.
  GlweList random_tables(const KeyMaterial& keys, size_t count);

  /// Returns two tables as programs use them: the lookup tables of the identity and of a random
  /// function, or two constants for a plugin that takes nothing else.
  GlweList lookup_tables(const Parameters& set);
  /// Returns five tables: a random one, the two lookup tables, and two more random ones.
  GlweList tables(const KeyMaterial& keys);

  /// Returns a random permutation for an odd batch. An even batch gets no index array, so that both
  /// paths of a kernel are checked.
  backends::IndexArray permutation(size_t batch);
  /// Returns a permutation that moves every item, if there are several, so that a kernel which
  /// ignores it is sure to be wrong.
  backends::IndexArray derangement(size_t batch);
  /// Returns an index below `choices` for each of `batch` items. The first is 0, and the rest are
  /// random.
  backends::IndexArray random_indices(size_t batch, size_t choices);

  /// Chooses at most `most` of `count` items to compare, in ascending order. It takes the last and
  /// the first, where a kernel's bounds go wrong, and then random others.
  std::vector<size_t> sample(size_t count, size_t most);

 private:
  std::vector<Word> table_of_random_function(const Parameters& set);
  void move_to_change_of_sign(const KeyMaterial& keys, std::span<Word> lwe);

  reference::RandomStream stream_;
};

/// Returns the plaintext of a message for an input under `keys`. The output of a constant table
/// changes its sign at the messages 0 and p, where a black box may round either way. So its
/// plaintexts are moved by half of their distance.
Word input_plaintext(const KeyMaterial& keys, Word message);

/// Returns the bits that a word of a ciphertext under `key` may have set.
Word modulus_mask(const Parameters& set, KeyChoice key);

/// Returns words at and beside the ties and extremes of a gadget decomposition. They catch a wrong
/// rounding, or a lost carry from one digit to the next.
std::vector<Word> decomposition_edges(const Parameters& set, Decomposition decomposition);

/// Returns words that the modulus switch takes to degrees such as 0, N and 2N - 1, from either side
/// of a tie. They catch a wrong rounding, or a wrong sign where a negacyclic rotation wraps.
std::vector<Word> modulus_switch_edges(const Parameters& set);

}  // namespace fhegpu::checks
