#include "app/vectors/write.hpp"

#include "app/ops/keybundle.hpp"
#include "app/reference/keys.hpp"
#include "app/vectors/scheme.hpp"
#include "app/vectors/stored_files.hpp"

namespace fhegpu::vectors {
namespace {

/// Runs the stages in order, each on the result of the one before, and hands the results to the
/// folder.
class VectorWriter {
 public:
  VectorWriter(backends::Backend& backend, const Parameters& set, Seed seed, VectorFolder& folder)
      : backend_(backend),
        keys_(std::make_shared<reference::Keys>(set, seed)),
        set_(keys_->parameters()),
        folder_(folder) {}

  void write_all(const Starting& starting) {
    // The secret keys take no time, so a folder of other keys is refused at once.
    folder_.write_secret_key("large_lwe_secret_key", keys_->secrets().large);
    folder_.write_secret_key("small_lwe_secret_key", keys_->secrets().small);
    // `lwe_rand` makes the backend load its exact bootstrap key, which is the largest allocation.
    // It comes first, so that a set which will not fit fails early.
    starting("lwe_rand");
    if (set_.torus_bits == kWordBits) folder_.write_lwe_list("lwe_rand", make_random_integer());
    starting("keys");
    write_keys();
    starting("keyswitch");
    const LweList switched = write_keyswitch(write_linear_operations());
    const LweList reduced = set_.companions.drift ? write_drift_reduction(switched) : switched;
    write_modulus_switch(reduced);
    starting("bootstraps");
    for (const VectorTable& table : vector_tables(set_)) write_bootstrap(table, switched, reduced);
    remove_stale_files();
  }

 private:
  /// Runs a task with the exact variant, and returns its output as `Value`s: words or degrees.
  template <class Value = Word>
  std::vector<Value> output_of(const backends::Task& task) {
    const std::unique_ptr<backends::Job> job =
        backend_.prepare(task, std::string(backends::kExactVariant));
    job->run();
    return job->read_all<Value>();
  }

  LweList make_random_integer() {
    const RandomIntegers integer = vector_random_integer(set_, keys_->seed());
    return {output_of(backends::RandTask{keys_, integer}),
            backends::lwe_words(set_, set_.key_choice)};
  }

  void write_keys() {
    const backends::KeygenTask task{keys_};
    const std::vector<Word> output = output_of(task);
    const std::span words(output);
    folder_.write_keyswitch_key(
        "ksk", words.first(task.bootstrap_key_start()).subspan(task.keyswitch_key_start()));
    folder_.write_bootstrap_key("bsk", words.subspan(task.bootstrap_key_start()));
  }

  /// Writes the two encryptions, their sum and the product with a constant. Returns `lwe_a`.
  LweList write_linear_operations() {
    const auto a = keys_->first_ciphertexts()[0];
    const auto b = keys_->first_ciphertexts()[1];
    folder_.write_large_lwe("lwe_a", a);
    folder_.write_large_lwe("lwe_b", b);
    folder_.write_large_lwe("lwe_sum", vector_sum(a, b));
    folder_.write_large_lwe("lwe_prod", vector_product(a));
    return {{a.begin(), a.end()}, a.size()};
  }

  LweList write_keyswitch(const LweList& input) {
    LweList switched(output_of(backends::KeyswitchTask{keys_, input, {}, {}}),
                     set_.lwe_dimension + 1);
    folder_.write_small_lwe("lwe_ks", switched[0]);
    return switched;
  }

  /// Writes the drift technique's encryptions of zero, and returns what it makes of `input`.
  LweList write_drift_reduction(const LweList& input) {
    const std::shared_ptr<const DriftKey>& key = keys_->companions().drift;
    folder_.write_small_lwe_list(kDriftZerosFile, key->zeros);
    return {output_of(backends::DriftTask{keys_, key, input}), input.width()};
  }

  /// Writes `lwe_ms` for a classic set. A multi-bit set on the 64-bit torus gets `keybundle`
  /// instead, the keybundle of its first group.
  void write_modulus_switch(const LweList& input) {
    if (!set_.multi_bit()) {
      return folder_.write_switched_lwe(
          "lwe_ms", output_of<Degree>(backends::ModulusSwitchTask{keys_, input}));
    }
    if (set_.torus_bits != kWordBits) return;
    const auto group = input[0].first(set_.grouping_factor + 1);
    folder_.write_ggsw("keybundle", output_of(ops::KeybundleTask{
                                        keys_, {{group.begin(), group.end()}, group.size()}}));
  }

  /// Writes one table's blind rotation and bootstrap. A whole bootstrap applies the drift technique
  /// itself, so it takes `input`, whereas a rotation takes the technique's result, `reduced`.
  void write_bootstrap(const VectorTable& named, const LweList& input, const LweList& reduced) {
    const auto& [name, table] = named;
    folder_.write_glwe("glwe_after_" + name + "_br_karatsuba",
                       output_of(backends::RotationTask{keys_, reduced, table, {}}));
    folder_.write_large_lwe("lwe_after_" + name + "_pbs_karatsuba",
                            output_of(backends::BootstrapTask{keys_, input, table, {}, {}, {}}));
  }

  /// Removes the files that this set does not have, which would make the folder a mixture of two
  /// sets. The results of an FFT are never written here, and stay valid for as long as their keys
  /// do.
  void remove_stale_files() {
    for (const char* name : {"lwe_rand", "lwe_ms", "keybundle", kDriftZerosFile}) {
      folder_.remove_if_stale(name);
    }
    const auto is_replaced = [&](const char* name) { return folder_.replaces(name); };
    if (std::ranges::none_of(StoredKeys::kNames, is_replaced)) return;
    for (const VectorTable& table : vector_tables(set_)) {
      folder_.remove_if_stale("glwe_after_" + table.name + "_br");
      folder_.remove_if_stale("lwe_after_" + table.name + "_pbs");
    }
  }

  backends::Backend& backend_;
  std::shared_ptr<const reference::Keys> keys_;
  const Parameters& set_;
  VectorFolder& folder_;
};

}  // namespace

void write_vectors(backends::Backend& backend, const Parameters& set, Seed seed,
                   VectorFolder& folder, const Starting& starting) {
  VectorWriter(backend, set, seed, folder).write_all(starting);
}

}  // namespace fhegpu::vectors
