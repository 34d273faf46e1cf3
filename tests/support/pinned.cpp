#include "tests/support/pinned.hpp"

#include <fstream>

#include <nlohmann/json.hpp>

#include "app/model/seed.hpp"
#include "app/reference/keys.hpp"
#include "app/reference/random_stream.hpp"
#include "tests/support/sets.hpp"

namespace fhegpu::test {

std::vector<PinnedBootstrap> pinned_bootstraps() {
  constexpr size_t kSteps = 3;
  constexpr size_t kInputs = 2;
  const nlohmann::json file =
      nlohmann::json::parse(std::ifstream("tests/data/output_digests.json"));
  std::vector<PinnedBootstrap> all;
  for (const auto& [name, digests] : file.items()) {
    Parameters set = set_named(name);
    set.lwe_dimension = kSteps * set.grouping_factor;
    if (name == "toy-mb3") {
      // No built-in set is precise enough to need a third prime, so this one is made to.
      set.pbs = {20, 3};
      set.glwe_noise = TUniform{0};
    }
    backends::BootstrapTask task{.keys = std::make_shared<reference::Keys>(set, 1),
                                 .inputs = {kInputs, set.lwe_dimension + 1},
                                 .tables = {kInputs, set.glwe_words()},
                                 .input_indices = {},
                                 .table_indices = {},
                                 .output_indices = {}};
    reference::RandomStream random(2);
    random.fill(task.inputs.values(), set.torus_bits);
    random.fill(task.tables.values(), set.torus_bits);
    all.push_back({std::move(task), digests.get<std::map<std::string, std::string>>()});
  }
  return all;
}

std::string digest_of(std::span<const Word> words) {
  return sha256_of_text({reinterpret_cast<const char*>(words.data()), words.size_bytes()});
}

std::vector<std::string> digests_of_copies(backends::Backend& backend, backends::BootstrapTask task,
                                           const std::string& variant, size_t copies) {
  const size_t count = task.inputs.count();
  for (size_t item = 0; item < copies * count; ++item) {
    task.input_indices.indices.push_back(static_cast<std::uint32_t>(item % count));
  }
  task.table_indices = task.input_indices;
  const backends::Task whole = task;
  const auto job = backend.prepare(whole, variant);
  job->run();
  const size_t words = count * task.output_words();
  std::vector<std::string> digests(copies);
  for (size_t copy = 0; copy < copies; ++copy) {
    digests[copy] = digest_of(job->read(copy * words, words));
  }
  return digests;
}

}  // namespace fhegpu::test
