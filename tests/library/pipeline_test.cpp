// Values pass through every operation that a deployed program applies to them.

#include "app/checks/inputs.hpp"
#include "app/model/packing_noise.hpp"
#include "app/reference/lwe.hpp"
#include "app/reference/packing.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/library.hpp"
#include "tests/support/sets.hpp"

namespace fhegpu {
namespace {

constexpr size_t kCount = 4;

Word successor(Word message) { return (message + 1) % 4; }

/// The largest keys take gigabytes, so they are imported in `pieces`.
Key imported(const Context& context, const fhegpu_parameter_set& set, fhegpu_key_kind kind,
             size_t pieces, const std::function<std::vector<Word>(size_t)>& piece) {
  Key key(context, set, kind);
  for (size_t i = 0; i < pieces; ++i) key.import_piece(piece(i));
  return key;
}

class Pipeline {
 public:
  explicit Pipeline(SharedKeys keys)
      : keys_(std::move(keys)),
        companions_(keys_->companions()),
        set_(library_set(keys_->parameters())),
        switching_(test::imported_key(host_, *keys_, FHEGPU_KEYSWITCH_KEY)) {}

  [[nodiscard]] std::vector<Word> bootstrap(const LweList& inputs) const {
    std::vector<Word> outputs(inputs.values().size());
    const KeyswitchBootstrapPlan plan(host_, set_, kCount);
    Buffer<std::byte> scratch(host_, plan.scratch_bytes());
    plan.run(switching_, test::imported_key(host_, *keys_, FHEGPU_BOOTSTRAP_KEY), inputs.values(),
             lookup_table(set_, successor), outputs, scratch);
    return outputs;
  }

  [[nodiscard]] std::vector<Word> compress(const std::vector<Word>& lwes) const {
    return run<CompressionPlan>(packing_key(FHEGPU_PACKING_KEY, *companions_.packing), lwes,
                                fhegpu_packed_bytes(&set_.packing, kCount) / sizeof(Word));
  }

  [[nodiscard]] std::vector<Word> decompress(const std::vector<Word>& list) const {
    const KeyMaterial& source = *companions_.decompression;
    const Key key = imported(host_, set_, FHEGPU_DECOMPRESSION_KEY, 1, [&](size_t) {
      return bootstrap_key_words(source, 0, source.parameters().ggsw_count());
    });
    return run<DecompressionPlan>(key, list, kCount * (keys_->parameters().large_dimension() + 1));
  }

  [[nodiscard]] std::vector<Word> squash(const std::vector<Word>& lwes) const {
    const std::vector<Word> small =
        run<KeyswitchPlan>(switching_, lwes, kCount * (set_.lwe_dimension + 1));
    const SquashingKey& source = *companions_.squashing;
    const Key key =
        imported(host_, set_, FHEGPU_SQUASHING_KEY, source.parameters().ggsw_count() / 2,
                 [&](size_t i) { return squashing_key_words(source, 2 * i, 2); });
    return run<SquashPlan>(key, small, 2 * kCount * (source.parameters().large_dimension() + 1));
  }

  [[nodiscard]] std::vector<Word> compress_squashed(const std::vector<Word>& lwes) const {
    return run<SquashedCompressionPlan>(
        packing_key(FHEGPU_SQUASHED_PACKING_KEY, *companions_.squashed_packing), lwes,
        fhegpu_packed_bytes(&set_.squashed_packing, kCount) / sizeof(Word));
  }

 private:
  template <class AnyWord>
  [[nodiscard]] Key packing_key(fhegpu_key_kind kind, const PackingKey<AnyWord>& source) const {
    constexpr size_t kBits = 64;
    return imported(host_, set_, kind, source.input_dimension() / kBits,
                    [&](size_t i) { return packing_key_words(source, i * kBits, kBits); });
  }

  template <class SpecificPlan>
  [[nodiscard]] std::vector<Word> run(const Key& key, const std::vector<Word>& inputs,
                                      size_t output_words) const {
    std::vector<Word> outputs(output_words);
    const SpecificPlan plan(host_, set_, kCount);
    Buffer<std::byte> scratch(host_, plan.scratch_bytes());
    plan.run(key, inputs, outputs, scratch);
    return outputs;
  }

  SharedKeys keys_;
  const CompanionKeys& companions_;
  Context host_ = Context::host();
  fhegpu_parameter_set set_;
  Key switching_;
};

/// The distance of each decrypted phase from its plaintext, in units of 2^-128.
std::vector<double> errors_after_the_pipeline(const std::string& set_name) {
  const SharedKeys keys = test::keys_of(set_name);
  const Parameters& set = keys->parameters();
  ops::Inputs random(1, {"pipeline"});
  LweList inputs = random.uniform_ciphertexts(set, KeyChoice::kBig, kCount);
  for (Word m = 0; m < kCount; ++m)
    random.encrypt(*keys, KeyChoice::kBig, m * set.delta(), inputs[m]);
  const Pipeline pipeline(keys);
  const std::vector<Word> restored =
      pipeline.decompress(pipeline.compress(pipeline.bootstrap(inputs)));
  const std::vector<Word> list = pipeline.compress_squashed(pipeline.squash(restored));

  const auto& key = *keys->companions().squashed_packing;
  const WideLweList lwes = reference::unpack<WideWord>(key.packing(), list, kCount);
  std::vector<double> errors(kCount);
  for (size_t i = 0; i < kCount; ++i) {
    const WideWord plaintext = WideWord{successor(i) * set.delta()} << kWordBits;
    const double error = to_turns(reference::phase(lwes[i], key.secrets().small) - plaintext);
    errors[i] = std::ldexp(std::abs(error), kWideWordBits);
  }
  return errors;
}

}  // namespace

TEST_CASE("values survive compression and squashing, within the noise bound", "[library]") {
  const std::string name = GENERATE("toy", "with-companions-mb4", "2_2");
  for (const double error : errors_after_the_pipeline(name))
    CHECK(error < std::ldexp(1.0, kLog2LargestSquashedNoise));
}

TEST_CASE("a companion that is missing or out of range is refused by member", "[library]") {
  const Context host = Context::host();
  const fhegpu_parameter_set bare = library_set(test::set_named("1_1"));
  CHECK_THROWS_WITH(CompressionPlan(host, bare, 1), mentions("set.packing"));
  CHECK_THROWS_WITH(SquashPlan(host, bare, 1), mentions("set.squashing"));
  CHECK_THROWS_WITH(Key(host, bare, FHEGPU_DRIFT_KEY), mentions("set.drift"));
  CHECK_THROWS_WITH(ManyLutPlan(host, bare, 1, 3), mentions("functions: is 3"));

  fhegpu_parameter_set toy = library_set(test::set_named("toy"));
  const Key unfinished(host, toy, FHEGPU_SQUASHED_PACKING_KEY);
  std::vector<Word> words(1024);
  CHECK_THROWS_WITH(CompressionPlan(host, toy, 1).run(unfinished, words, words, {}),
                    mentions("packing_key: is a"));
  toy.packing.lwes_per_glwe = toy.packing.polynomial_size + 1;
  CHECK_THROWS_WITH(DecompressionPlan(host, toy, 1), mentions("set.packing.lwes_per_glwe"));
  CHECK_NOTHROW(SquashPlan(host, toy, 1));
}

}  // namespace fhegpu
