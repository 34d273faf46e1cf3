#include "app/ops/vectors_check.hpp"

#include <ranges>

#include <fmt/format.h>

#include "app/io/vector_reader.hpp"
#include "app/model/seed.hpp"
#include "app/ops/bounds.hpp"
#include "app/ops/key_noise.hpp"
#include "app/ops/vector_scheme.hpp"
#include "app/reference/bootstrap.hpp"
#include "app/reference/keybundle.hpp"
#include "app/reference/keys.hpp"
#include "app/reference/keyswitch.hpp"
#include "app/reference/lwe.hpp"
#include "app/reference/modulus_switch.hpp"
#include "app/reference/rand.hpp"

namespace fhegpu::ops {
namespace {

using Words = std::vector<Word>;

/// Under other secrets a key's noise is uniform, with a deviation of 0.29.
constexpr double kMismatchedDeviation = 0.125;
constexpr Word kPublishedPlaintextModulus = 16;

template <class List>
Words words_of(const List& list) {
  return {list.values().begin(), list.values().end()};
}

class VectorJudge {
 public:
  explicit VectorJudge(const VectorsToCheck& request)
      : request_(request), files_(request.folder, request.set), set_(files_.parameters()) {}

  std::vector<CaseResult> run() {
    judge_keys();
    if (!request_.set) infer_the_rest();
    judge_linear_operations();
    judge("lwe_ks", "keyswitch",
          [&] { require_equal(words_of(reference::keyswitch(files_, lwe("lwe_a")))); });
    if (set_.multi_bit()) {
      judge("keybundle", "keybundle", [&] {
        const auto terms = reference::step_ggsws(files_, 0, 1);
        require_equal(words_of(reference::keybundle(set_, terms, degrees()[0])), ggsw_axes());
      });
    } else {
      judge("lwe_ms", "modulus switch", [&] { require_equal(switched(set_)); });
    }
    for (const VectorTable& table : vector_tables(set_)) {
      judge_bootstrap(table, Product::kExact);
      judge_bootstrap(table, Product::kFft);
    }
    judge("lwe_rand", "rand", [&] { check_rand(); });
    return std::move(results_);
  }

 private:
  /// Runs `check` on the file `name`, if the folder has it.
  void judge(const std::string& name, const std::string& stage, const std::function<void()>& check,
             const Words* words = nullptr) {
    got_ = words != nullptr ? words : files_.find(name);
    if (got_ == nullptr) return;
    stage_ = stage;
    CaseResult& result = results_.emplace_back();
    result.id = {.op = "vectors", .kind = name};
    result.backend = "files";
    try {
      check();
      result.status = Status::kPass;
    } catch (const WrongResult& wrong) {
      result.status = Status::kFail;
      result.reason = wrong.what();
      result.diff = wrong.diff();
    } catch (const Unsupported& missing) {
      result.reason = missing.what();
      result.refused = true;
    }
  }

  void note(std::string text) { results_.back().notes.push_back(std::move(text)); }

  [[nodiscard]] const Words& input(const std::string& name) const {
    const Words* const words = files_.find(name);
    if (words == nullptr) throw Unsupported(fmt::format("its input, {}.cbor, is absent", name));
    return *words;
  }

  [[nodiscard]] LweList lwe(const std::string& name) const {
    return {input(name), input(name).size()};
  }

  void require_equal(const Words& expected, std::vector<Axis> axes = {{"word"}}) const {
    require_near(expected, *got_, 0, std::move(axes));
  }

  void require_near(const Words& expected, const Words& got, double variance,
                    std::vector<Axis> axes) const {
    Comparison comparison(stage_, std::move(axes), tolerance_for(variance, expected.size()));
    comparison.add(0, expected, got);
    comparison.conclude();
  }

  [[nodiscard]] std::vector<Axis> ggsw_axes() const {
    return {{"row"}, {"polynomial", set_.glwe_size()}, {"coefficient", set_.polynomial_size}};
  }

  void judge_keys() {
    judge_key("ksk", keyswitch_key_noise(files_), set_.lwe_noise, set_.small_modulus_bits(),
              {{"row"}});
    judge_key("bsk", bootstrap_key_noise(files_), set_.glwe_noise, kWordBits,
              {{"GGSW"}, {"row", set_.ggsw_rows()}, {"coefficient", set_.polynomial_size}});
  }

  void judge_key(const std::string& name, const Words& noise, NoiseDistribution& distribution,
                 int modulus_bits, const std::vector<Axis>& axes) {
    const double deviation = deviation_of(noise, modulus_bits);
    if (deviation > kMismatchedDeviation) {
      throw InputError(fmt::format("{}: it was not made from the secret keys beside it",
                                   files_.file(name).string()));
    }
    if (!request_.set) distribution = Gaussian{deviation};
    const double variance = noise_variance(distribution, modulus_bits);
    judge(
        name, "noise of the key", [&] { require_near(Words(noise.size()), noise, variance, axes); },
        &noise);
  }

  /// From how `lwe_b`, or else `lwe_a`, is scaled.
  [[nodiscard]] Word plaintext_modulus() const {
    for (const auto& [name, message] : kVectorMessages | std::views::reverse) {
      for (Word p = 2; p < set_.polynomial_size && files_.find(name) != nullptr; p *= 2) {
        const Word delta = (Word{1} << 63) / p;
        if (message % p != 0 && distance(phase_of(input(name)), message % p * delta) < delta / 8) {
          return p;
        }
      }
    }
    return kPublishedPlaintextModulus;
  }

  void infer_the_rest() {
    set_.message_modulus = plaintext_modulus();
    set_.carry_modulus = 1;
    Parameters trial = set_;
    trial.modulus_switch = ModulusSwitch::kCentered;
    if (!set_.multi_bit() && files_.find("lwe_ks") != nullptr && files_.find("lwe_ms") != nullptr &&
        switched(trial) == input("lwe_ms") && switched(set_) != input("lwe_ms")) {
      set_.modulus_switch = ModulusSwitch::kCentered;
    }
    note(fmt::format(
        "with no set named: plaintext modulus {}, the {} modulus switch, and the keys' own noise",
        set_.plaintext_modulus(),
        set_.modulus_switch == ModulusSwitch::kCentered ? "centered" : "standard"));
  }

  [[nodiscard]] Word phase_of(std::span<const Word> large) const {
    return reference::phase(large, files_.secrets().large);
  }

  void judge_linear_operations() {
    for (const auto& [name, message] : kVectorMessages) {
      judge(name, "encryption", [&] {
        require_near({message % set_.plaintext_modulus() * set_.delta()}, {phase_of(*got_)},
                     noise_variance(set_.glwe_noise, kWordBits), {{"phase"}});
      });
    }
    judge("lwe_sum", "sum", [&] { require_equal(vector_sum(input("lwe_a"), input("lwe_b"))); });
    judge("lwe_prod", "product", [&] { require_equal(vector_product(input("lwe_a"))); });
  }

  /// `lwe_ks` as `lwe_ms` holds it.
  [[nodiscard]] Words switched(const Parameters& set) const {
    const DegreeList degrees = reference::switch_modulus(set, lwe("lwe_ks"));
    Words words(degrees.values().begin(), degrees.values().end());
    for (Word& word : words) word <<= kWordBits - set.degree_bits();
    return words;
  }

  [[nodiscard]] DegreeList degrees() const {
    if (set_.multi_bit() || files_.find("lwe_ms") == nullptr) {
      return reference::switch_modulus(set_, lwe("lwe_ks"));
    }
    DegreeList degrees(1, set_.lwe_dimension + 1);
    std::ranges::transform(input("lwe_ms"), degrees[0].begin(),
                           [&](Word word) { return reference::switch_word(set_, word); });
    return degrees;
  }

  void judge_bootstrap(const VectorTable& table, Product product) {
    const std::string suffix = product == Product::kExact ? "_karatsuba" : "";
    const std::string rotated = fmt::format("glwe_after_{}_br{}", table.name, suffix);
    judge(rotated, "blind rotation", [&] {
      if (product == Product::kExact) {
        return check_exact(table, std::identity{},
                           {{"polynomial"}, {"coefficient", set_.polynomial_size}});
      }
      Words expected(set_.polynomial_size);
      reference::add_rotated(expected, table.glwe[0].last(expected.size()), expected.size(),
                             reference::total_rotation(set_, degrees()[0], files_.secrets().small));
      require_near(expected, reference::GlweKey(set_, files_.secrets().large).phase(*got_),
                   fft_variance(), {{"phase of coefficient"}});
    });

    const auto extract = [&](const GlweList& glwe) { return reference::extract(set_, glwe); };
    const bool has_glwe = files_.find(rotated) != nullptr;
    judge(fmt::format("lwe_after_{}_pbs{}", table.name, suffix),
          has_glwe ? "extraction" : "bootstrap", [&] {
            if (has_glwe)
              return require_equal(words_of(extract({input(rotated), set_.glwe_words()})));
            if (product == Product::kExact) return check_exact(table, extract, {{"word"}});
            require_near({reference::noiseless_phase(files_, degrees()[0], table.glwe[0])},
                         {phase_of(*got_)}, fft_variance(), {{"phase"}});
          });
  }

  /// `finish` makes the file's words of the rotated GLWE.
  template <class Finish>
  void check_exact(const VectorTable& table, Finish finish, std::vector<Axis> axes) {
    const auto in_order = [&](GroupOrder order) {
      return words_of(finish(reference::blind_rotate(files_, degrees(), table.glwe, 0, order)));
    };
    const Words forward = in_order(GroupOrder::kForward);
    if (set_.multi_bit() && forward != *got_ && in_order(GroupOrder::kBackward) == *got_) {
      return note("the groups were taken backward");
    }
    require_equal(forward, std::move(axes));
  }

  /// The variance limit, with room for a lookup table's first step. Its digits lie in the few
  /// frequencies where a binary key is largest, so its FFT errors may add up over the key's ones.
  [[nodiscard]] double fft_variance() const {
    const KeyWeights weights = KeyWeights::of(files_.secrets());
    const double limit = bootstrap_variance_limit(set_, weights, Product::kFft);
    const double from_fft = limit - bootstrap_variance_limit(set_, weights, Product::kExact);
    return limit + from_fft / static_cast<double>(set_.steps()) * weights.large;
  }

  /// The message modulus and the key choice, from the size of `lwe_rand`.
  void infer_blocks() {
    std::vector<Parameters> fitting;
    for (Word message = 2; message <= set_.plaintext_modulus(); message *= 2) {
      for (const KeyChoice key : {KeyChoice::kBig, KeyChoice::kSmall}) {
        Parameters set = set_;
        set.message_modulus = message;
        set.carry_modulus = set_.plaintext_modulus() / message;
        set.key_choice = key;
        if (vector_random_integer(set, 0).blocks * lwe_words(set, key) == got_->size()) {
          fitting.push_back(set);
        }
      }
    }
    if (fitting.size() != 1) {
      throw Unsupported("its size does not tell its bits a block; give the set with --params");
    }
    set_ = fitting[0];
  }

  void check_rand() {
    const Seed seed = request_.seed.value_or(kDefaultSeed);
    if (!request_.seed && reference::Keys(set_, seed).secrets().large != files_.secrets().large) {
      throw Unsupported("the keys are not from the default seed; give its seed with --seed");
    }
    if (!request_.set) infer_blocks();
    const bool small = set_.key_choice == KeyChoice::kSmall;
    const Words values = reference::clear_rand(files_, vector_random_integer(set_, seed));
    const LweList blocks(*got_, lwe_words(set_, set_.key_choice));
    if (got_->size() != values.size() * blocks.width()) {
      throw InputError(fmt::format("{}: data has {} words; expected {}",
                                   files_.file("lwe_rand").string(), got_->size(),
                                   values.size() * blocks.width()));
    }
    Words expected;
    Words phases;
    for (size_t block = 0; block < values.size(); ++block) {
      expected.push_back(values[block] * set_.delta());
      phases.push_back(small ? reference::phase(blocks[block], files_.secrets().small)
                             : phase_of(blocks[block]));
    }
    const double keyswitch = keyswitch_variance(set_, KeyWeights::of(files_.secrets()));
    require_near(expected, phases, fft_variance() + (small ? kFormulaSlack * keyswitch : 0),
                 {{"phase of block"}});
  }

  const VectorsToCheck& request_;
  io::StoredVectors files_;
  Parameters& set_;
  std::vector<CaseResult> results_;
  // Of the file that is being judged.
  const Words* got_ = nullptr;
  std::string stage_;
};

}  // namespace

std::vector<CaseResult> check_vectors(const VectorsToCheck& request) {
  return VectorJudge(request).run();
}

}  // namespace fhegpu::ops
