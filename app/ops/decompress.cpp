// `decompress`: each value of a packed list is extracted, and bootstrapped back to the large key.

#include "app/checks/budget.hpp"
#include "app/checks/diagnosis.hpp"
#include "app/checks/output_rows.hpp"
#include "app/checks/step_check.hpp"
#include "app/harness/demands.hpp"
#include "app/ops/companion_operation.hpp"
#include "app/ops/operations.hpp"
#include "app/reference/bootstrap.hpp"
#include "app/reference/packing.hpp"

namespace fhegpu::ops {
namespace {

/// Random bits are a list too, and the secret key says what each of its values must give.
LweList random_list(const Packing& packing, size_t count, Inputs& inputs) {
  LweList list(1, packing.list_words(count));
  inputs.fill(list.values());
  for (size_t first = 0; first < count; first += packing.lwes_per_glwe) {
    const size_t lwes = std::min(packing.lwes_per_glwe, count - first);
    const size_t words = packing.stored_words(lwes);
    const size_t padding_bits =
        words * kWordBits - (packing.mask_words() + lwes) * packing.storage_bits;
    list[0][packing.list_words(first) + words - 1] >>= padding_bits;
  }
  return list;
}

class DecompressionCase : public CaseOf<DecompressionTask> {
 public:
  DecompressionCase(const CaseId& id, const SharedKeys& keys, Seed seed) : inputs_(seed, id) {
    const Parameters& set = keys->parameters();
    const Packing& packing = set.companions.packing;
    spec() = {keys, random_list(packing, id.batch, inputs_), id.batch,
              inputs_.permutation(id.batch)};
    bootstrap_ = {.keys = keys->companions().decompression,
                  .inputs = reference::unpack<Word>(packing, spec().inputs.values(), id.batch),
                  .tables = {reference::decompression_table(set), set.glwe_words()},
                  .input_indices = {},
                  .table_indices = {std::vector<std::uint32_t>(id.batch)},
                  .output_indices = spec().output_indices};
  }

  [[nodiscard]] Work work(const Job& job) const final {
    return {
        .unit = "ciphertexts",
        .items = static_cast<double>(spec().count),
        .demands = bootstrap_demands(bootstrap_.keys->parameters(), spec().count, job.product())};
  }

  void check(const Job& job, Inspection& inspection) override {
    const BootstrapSample& sample = sample_.emplace(
        bootstrap_, inputs_.sample(spec().count, inspection.budget(kPastGridLimit)));
    note_sample(inspection, sample.items.size(), spec().count, "ciphertexts");
    if (!check_outputs(sample, job, inspection)) throw Unsupported(kTooNoisyToCheck);
    if (inspection.is_brief()) return;
    check_step({.keys = bootstrap_.keys,
                .step = inputs_.below(bootstrap_.keys->parameters().steps()),
                .batch = spec().count,
                .product = job.product(),
                .compared = 3},
               inputs_, inspection);
  }

  void find_first_wrong_stage(const Job& job, Inspection& inspection) final {
    if (!sample_) return;
    ops::find_first_wrong_stage(*sample_, job, inputs_, inspection);
    const Task bootstrap = bootstrap_;
    const std::unique_ptr<Job> alone = inspection.run_stage("bootstrap", bootstrap);
    if (alone && check_outputs(*sample_, *alone, inspection)) {
      throw WrongResult({"unpacking",
                         "the outputs are wrong, though a bootstrap of the unpacked values with "
                         "their table is right"});
    }
  }

 protected:
  /// The table's values reach to the message modulus, on either side of zero.
  [[nodiscard]] double largest_table_value() const {
    return 0.5 / static_cast<double>(spec().keys->parameters().carry_modulus);
  }

  Inputs inputs_;
  /// What the decompression amounts to, once the list is unpacked.
  BootstrapTask bootstrap_;

 private:
  bool check_outputs(const BootstrapSample& sample, const Job& job, Inspection& inspection) const {
    return check_bootstrapped(job, *bootstrap_.keys, KeyChoice::kBig, sample.phases(), inspection,
                              largest_table_value());
  }

  std::optional<BootstrapSample> sample_;
};

class DecompressionNoise final : public DecompressionCase {
 public:
  using DecompressionCase::DecompressionCase;

  void check(const Job& job, Inspection& inspection) override {
    const KeyMaterial& keys = *bootstrap_.keys;
    const BootstrapSample all(bootstrap_, inputs_.sample(spec().count, spec().count));
    const BootstrapErrors errors(keys, {job.product(), largest_table_value()}, all.phases(),
                                 read_phases(job, keys.secrets().large));
    check_noise(errors.lookup_tables, inspection);
  }
};

std::vector<CaseId> cases(const Selection& selection, const Parameters* set) {
  const Companions& companions = set->companions;
  const size_t full = companions.packing.lwes_per_glwe;
  return companion_cases(kDecompress.name, static_cast<bool>(companions.packing),
                         companions.compression_error, selection, *set,
                         {.verify_on_gpu = {1, 34, 2 * full + 3},
                          .bench_on_gpu = {1, 32, 1024},
                          .verify_on_host = {1, 19},
                          .bench_on_host = {16},
                          .noise_on_gpu = {16000},
                          .noise_on_host = {250}});
}

size_t key_bytes(const Parameters& set) { return decompression_set(set).bootstrap_key_bytes(); }

}  // namespace

constexpr Operation kDecompress =
    companion_operation<DecompressionCase>("decompress", Uses::kBootstrap, cases, key_bytes);
constexpr Operation kDecompressNoise =
    companion_operation<DecompressionNoise>("decompress", Uses::kBootstrap, cases, key_bytes);

}  // namespace fhegpu::ops
