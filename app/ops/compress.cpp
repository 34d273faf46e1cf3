// `compress` and `squash-compress`: LWEs of 64-bit or of 128-bit words become a packed list. A
// packing keyswitch gathers them into GLWEs, whose coefficients are rounded to a few bits and
// stored without gaps.
//
// All of that is integer arithmetic, so the list is compared word for word with the reference's.
// This catches any wrong digit, rounding or bit position, and cannot raise a false alarm.

#include <bit>
#include <numeric>

#include "app/backends/library_backend.hpp"
#include "app/backends/plugin/plugin_backend.hpp"
#include "app/backends/reference_backend.hpp"
#include "app/checks/bounds.hpp"
#include "app/checks/edited_tasks.hpp"
#include "app/checks/inputs.hpp"
#include "app/checks/noise_check.hpp"
#include "app/harness/timing.hpp"
#include "app/noise/packing.hpp"
#include "app/ops/default_cases.hpp"
#include "app/ops/operations.hpp"
#include "app/reference/lwe.hpp"
#include "app/reference/packing.hpp"

namespace fhegpu::ops {
namespace {

constexpr const char* kKeyswitchStage = "packing keyswitch";
constexpr const char* kBitPackingStage = "bit packing";

/// Compresses LWEs into one packed list by a packing keyswitch. AnyWord is the type of an input's
/// words: Word for LWEs under the large key, or Torus128 for squashed LWEs.
template <class AnyWord>
struct PackingTask {
  SharedKeys keys;
  Rows<AnyWord, LweKind> inputs;
  backends::IndexArray input_indices;

  [[nodiscard]] const PackingKey<AnyWord>& key() const {
    return *keys->companions().template packing_of<AnyWord>();
  }

  void add_stages(const backends::JobBuilder& job) const {
    constexpr bool kIsSquashed = std::is_same_v<AnyWord, Torus128>;
    const Parameters& set = keys->parameters();
    const size_t list_words = key().packing().list_words(inputs.count());
    const backends::Batch batch{
        keys, inputs.count(),
        backends::supplied(backends::kInputArray, keys, inputs, input_indices),
        backends::written(backends::kOutputArray, set, 1, list_words)};
    const auto& rows = keys->companions().template packing_of<AnyWord>();
    const auto on_library = [&](const backends::LibraryCall& library) {
      using SpecificPlan =
          std::conditional_t<kIsSquashed, SquashedCompressionPlan, CompressionPlan>;
      return library.launch_with<SpecificPlan>(library.backend.packing_key<AnyWord>(keys), batch,
                                               set);
    };
    const auto on_plugin = [&](const backends::PluginCall& plugin) {
      const auto call = plugin.operation(
          kIsSquashed ? plugin.functions.compress_squashed : plugin.functions.compress,
          kIsSquashed ? "compress_squashed" : "compress", keys,
          backends::plugin::KeyToLoad::for_packing(rows, kIsSquashed ? squashing_set(set) : set));
      return backends::Launch{{}, call(plugin.request_for(batch))};
    };
    const auto on_reference = [&](backends::JobArrays& arrays) {
      using Lwes = Rows<AnyWord, LweKind>;
      const auto factor = reference::packing_factor<AnyWord>(set);
      return backends::mapping<Lwes>(batch, arrays, [rows, factor, list_words](const Lwes& lwes) {
        return LweList(reference::pack(*rows, factor, lwes), list_words);
      });
    };
    job.add({on_library, on_plugin, on_reference});
  }
};

/// Draws the inputs of a further call, for checks::edited_tasks().
template <class AnyWord>
void draw_inputs(PackingTask<AnyWord>& task, size_t rows, checks::Inputs& inputs) {
  task.inputs = inputs.packing_inputs<AnyWord>(*task.keys, rows);
}

size_t bits_set(std::span<const Word> words) {
  return std::transform_reduce(words.begin(), words.end(), size_t{0}, std::plus{},
                               [](Word word) { return std::popcount(word); });
}

/// The case of `verify` and `bench`. `AnyWord` is the inputs' word: Word for `compress`, and
/// Torus128 for `squash-compress`.
template <class AnyWord>
class PackingCase : public harness::CaseOf<PackingTask<AnyWord>> {
 public:
  PackingCase(const harness::CaseId& id, const SharedKeys& keys, Seed seed)
      : PackingCase(keys, id.batch, checks::Inputs(seed, id)) {
    this->specific_task() = {keys, inputs_.template packing_inputs<AnyWord>(*keys, count_),
                             inputs_.permutation(count_)};
  }

  PackingCase(PackingTask<AnyWord> task, const harness::CaseId& id, Seed seed)
      : PackingCase(task.keys, task.inputs.count(), checks::Inputs(seed, id)) {
    this->specific_task() = std::move(task);
  }

  [[nodiscard]] harness::Work work(const backends::Job& /*job*/) const final {
    return {.unit = "ciphertexts",
            .items = static_cast<double>(count_),
            .demands = harness::packing_demands(packing_, key_.input_dimension(), count_)};
  }

  void check(const backends::Job& job, harness::Inspection& inspection) override {
    // The reference spends as many bytes of products on a case as on one of the keyswitch.
    constexpr size_t kProductBytes = size_t{320} << 30;
    const size_t glwes = packing_.glwes_for(count_);
    const size_t affordable =
        kProductBytes / (packing_.key_bytes(key_.input_dimension()) * packing_.lwes_per_glwe);
    const std::vector<size_t> sampled = inputs_.sample(glwes, inspection.budget(affordable));
    checks::note_sample(inspection, sampled.size(), glwes, "GLWEs");
    for (const size_t glwe : sampled) check_glwe(glwe, job);
    inspection.add_checked_bits(kWordBits);
  }

 protected:
  /// Sets up everything but the task, which the calling constructor fills in.
  PackingCase(const SharedKeys& keys, size_t count, checks::Inputs inputs)
      : key_(*keys->companions().template packing_of<AnyWord>()),
        packing_(key_.packing()),
        factor_(reference::packing_factor<AnyWord>(keys->parameters())),
        count_(count),
        inputs_(std::move(inputs)) {}

  const PackingKey<AnyWord>& key_;
  const Packing& packing_;
  Word factor_;
  size_t count_;
  checks::Inputs inputs_;

 private:
  using Lwes = Rows<AnyWord, LweKind>;

  /// Compares the stored words of GLWE number `glwe` with the reference's.
  void check_glwe(size_t glwe, const backends::Job& job) const {
    const size_t first = glwe * packing_.lwes_per_glwe;
    std::vector<size_t> items(std::min(packing_.lwes_per_glwe, count_ - first));
    std::iota(items.begin(), items.end(), first);
    const Lwes lwes =
        this->specific_task().inputs.select(this->specific_task().input_indices.at(items));
    const std::vector<Word> expected = reference::pack_one_glwe(key_, packing_, factor_, lwes);
    const std::vector<Word> got = job.read(packing_.list_words(first), expected.size());
    if (got == expected) return;

    const auto [stage, cause] = first_wrong_stage(lwes, expected, got);
    harness::Comparison comparison(
        stage, {{"GLWE"}, {"word", packing_.stored_words(packing_.lwes_per_glwe)}});
    comparison.add(packing_.list_words(first), expected, got);
    comparison.conclude([cause = cause] { return cause; });
  }

  /// Returns the stage to blame for a wrong GLWE, and the likely cause if one fits. A backend packs
  /// in one call, so its stages cannot be run alone, and are told apart by how the words differ.
  [[nodiscard]] std::pair<const char*, std::string> first_wrong_stage(
      const Lwes& lwes, std::span<const Word> expected, const std::vector<Word>& got) const {
    Packing other = packing_;
    other.keeps_ties = !packing_.keeps_ties;
    if (got == reference::pack_one_glwe(key_, other, factor_, lwes)) {
      return {kKeyswitchStage, fmt::format("the outputs fit the other rule for ties; if that is "
                                           "meant, declare packing_keeps_ties as {:d}",
                                           other.keeps_ties)};
    }
    if constexpr (std::is_same_v<AnyWord, Word>) {
      if (got == reference::pack_one_glwe(key_, packing_, 1, lwes)) {
        return {"scaling", "the inputs are not multiplied by the message modulus"};
      }
      const auto values = reference::stored_coefficients<Word>(packing_, expected, lwes.count());
      const auto found = reference::stored_coefficients<Word>(packing_, got, lwes.count());
      if (found == values) return {kBitPackingStage, "the bits after the last value are not zero"};
      const Word last_bit = Word{1} << (kWordBits - packing_.storage_bits);
      if (std::ranges::equal(values, found,
                             [&](Word a, Word b) { return harness::distance(a, b) <= last_bit; })) {
        return {"storage modulus switch",
                "no value is off by more than one, so they are rounded in another way"};
      }
    }
    if (bits_set(expected) == bits_set(got))
      return {kBitPackingStage, "as many bits are set, but in other places"};
    return {kKeyswitchStage, {}};
  }
};

/// The case of `noise`, which measures what packing adds to the phases of uniformly random inputs.
/// `AnyWord` is the inputs' word.
template <class AnyWord>
class PackingNoise final : public PackingCase<AnyWord> {
 public:
  PackingNoise(const harness::CaseId& id, const SharedKeys& keys, Seed seed)
      : PackingCase<AnyWord>(keys, id.batch, checks::Inputs(seed, id)) {
    this->specific_task() = {
        keys, this->inputs_.template uniform_packing_inputs<AnyWord>(*keys, id.batch), {}};
  }

  void check(const backends::Job& job, harness::Inspection& inspection) override {
    const SecretKeys& secrets = this->key_.secrets();
    const auto unpacked = reference::unpack<AnyWord>(this->packing_, job.read_all(), this->count_);
    checks::ErrorSample sample{
        .model = noise::packing_noise_model(this->packing_, secrets, this->count_)};
    for (size_t c = 0; c < this->count_; ++c) {
      const AnyWord before =
          this->factor_ * reference::phase(this->specific_task().inputs[c], secrets.large);
      sample.errors.push_back(to_turns(reference::phase(unpacked[c], secrets.small) - before));
    }
    checks::check_noise(sample, inspection);
  }
};

// The last GLWE of a list is part full in some batches, and exactly full in others.

std::vector<harness::CaseId> compress_cases(const harness::Selection& selection,
                                            const Parameters* set) {
  const Companions& companions = set->companions;
  const size_t full = companions.packing.lwes_per_glwe;
  return companion_cases(
      kCompress, static_cast<bool>(companions.packing), companions.compression_error, selection,
      *set,
      {.verify_on_gpu = {1, full, 2 * full, 2 * full + 3},
       .bench_on_gpu = {1, full, 4096},
       .verify_on_host = with_two_full_glwes({1, full, full + 3}, companions.packing),
       .bench_on_host = {full},
       .noise_on_gpu = {16000},
       .noise_on_host = {2048},
       .survey_on_gpu = {full, full + 3},
       .survey_on_host = {3}});
}

std::vector<harness::CaseId> squash_compress_cases(const harness::Selection& selection,
                                                   const Parameters* set) {
  const Companions& companions = set->companions;
  const size_t full = companions.squashed_packing.lwes_per_glwe;
  return companion_cases(
      kSquashCompress, static_cast<bool>(companions.squashed_packing),
      companions.squashed_packing_error, selection, *set,
      {.verify_on_gpu = with_two_full_glwes({1, full, full + 3}, companions.squashed_packing),
       .bench_on_gpu = {1, full},
       .verify_on_host = with_two_full_glwes({11}, companions.squashed_packing),
       .bench_on_host = {8},
       .noise_on_gpu = {16000},
       .noise_on_host = {256},
       .survey_on_gpu = {full},
       .survey_on_host = {3}});
}

size_t packing_key_bytes(const Parameters& set) {
  return set.companions.packing.key_bytes(set.large_dimension());
}

size_t squashed_packing_key_bytes(const Parameters& set) {
  return set.companions.squashed_packing.key_bytes(squashing_set(set).large_dimension());
}

}  // namespace

constexpr harness::Operation kCompress = companion_operation(
    "compress", harness::Uses::kKeys, compress_cases, packing_key_bytes, kNeedsCompression,
    make_case<PackingCase<Word>>, checks::edited_tasks<PackingTask<Word>, PackingCase<Word>>);
constexpr harness::Operation kCompressNoise =
    companion_operation("compress", harness::Uses::kKeys, compress_cases, packing_key_bytes,
                        kNeedsCompression, make_case<PackingNoise<Word>>);
constexpr harness::Operation kSquashCompress = companion_operation(
    "squash-compress", harness::Uses::kKeys, squash_compress_cases, squashed_packing_key_bytes,
    kNeedsSquashing, make_case<PackingCase<Torus128>>,
    checks::edited_tasks<PackingTask<Torus128>, PackingCase<Torus128>>);
constexpr harness::Operation kSquashCompressNoise = companion_operation(
    "squash-compress", harness::Uses::kKeys, squash_compress_cases, squashed_packing_key_bytes,
    kNeedsSquashing, make_case<PackingNoise<Torus128>>);

}  // namespace fhegpu::ops
