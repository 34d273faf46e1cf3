#include "app/vectors/write.hpp"

#include "app/reference/keys.hpp"
#include "app/vectors/scheme.hpp"

namespace fhegpu::ops {
namespace {

class VectorWriter {
 public:
  VectorWriter(Backend& backend, const Parameters& set, Seed seed, const io::VectorFolder& folder)
      : backend_(backend),
        keys_(std::make_shared<reference::Keys>(set, seed)),
        set_(keys_->parameters()),
        folder_(folder) {}

  void write_all(const Starting& starting) {
    // The exact key is the largest, so whatever will not fit fails before any file is written.
    const bool has_rand = set_.torus_bits == kWordBits;
    starting("lwe_rand");
    const LweList random = has_rand ? make_random_integer() : LweList();
    starting("keys");
    write_keys();
    if (has_rand) {
      folder_.write_lwe_list("lwe_rand", random);
    } else {
      folder_.remove("lwe_rand");
    }
    starting("keyswitch");
    const LweList switched = write_keyswitch(write_linear_operations());
    write_modulus_switch(switched);
    starting("bootstraps");
    for (const VectorTable& table : vector_tables(set_)) write_bootstrap(table, switched);
  }

 private:
  template <class Value = Word>
  std::vector<Value> output_of(const Task& task) {
    const std::unique_ptr<Job> job = backend_.prepare(task, std::string(kExactVariant));
    job->run();
    return job->read_all<Value>();
  }

  LweList make_random_integer() {
    const RandomIntegers integer = vector_random_integer(set_, keys_->seed());
    return {output_of(RandTask{keys_, integer}), lwe_words(set_, set_.key_choice)};
  }

  void write_keys() {
    const KeygenTask task{keys_};
    const std::vector<Word> output = output_of(task);
    const std::span words(output);
    folder_.write_secret_key("large_lwe_secret_key", words.first(set_.large_dimension()));
    folder_.write_secret_key("small_lwe_secret_key",
                             words.subspan(set_.large_dimension(), set_.lwe_dimension));
    folder_.write_keyswitch_key(
        "ksk", words.first(task.bootstrap_key_start()).subspan(task.keyswitch_key_start()));
    folder_.write_bootstrap_key("bsk", words.subspan(task.bootstrap_key_start()));
  }

  /// Returns `lwe_a`.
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
    LweList switched(output_of(KeyswitchTask{keys_, input, {}, {}}), set_.lwe_dimension + 1);
    folder_.write_small_lwe("lwe_ks", switched[0]);
    return switched;
  }

  /// A classic set has `lwe_ms` and a multi-bit one `keybundle`. The other may be left from the
  /// set that the folder held before.
  void write_modulus_switch(const LweList& input) {
    folder_.remove(set_.multi_bit() ? "lwe_ms" : "keybundle");
    if (!set_.multi_bit()) {
      return folder_.write_switched_lwe("lwe_ms",
                                        output_of<Degree>(ModulusSwitchTask{keys_, input}));
    }
    if (set_.torus_bits != kWordBits) return folder_.remove("keybundle");
    const auto group = input[0].first(set_.grouping_factor + 1);
    folder_.write_ggsw(
        "keybundle", output_of(KeybundleTask{keys_, {{group.begin(), group.end()}, group.size()}}));
  }

  void write_bootstrap(const VectorTable& named, const LweList& input) {
    const auto& [name, table] = named;
    folder_.write_glwe("glwe_after_" + name + "_br_karatsuba",
                       output_of(RotationTask{keys_, input, table, {}}));
    folder_.write_large_lwe("lwe_after_" + name + "_pbs_karatsuba",
                            output_of(BootstrapTask{keys_, input, table, {}, {}, {}}));
  }

  Backend& backend_;
  std::shared_ptr<const reference::Keys> keys_;
  const Parameters& set_;
  const io::VectorFolder& folder_;
};

}  // namespace

void write_vectors(Backend& backend, const Parameters& set, Seed seed,
                   const io::VectorFolder& folder, const Starting& starting) {
  VectorWriter(backend, set, seed, folder).write_all(starting);
}

}  // namespace fhegpu::ops
