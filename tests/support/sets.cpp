#include "tests/support/sets.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "app/backends/backend.hpp"
#include "app/harness/runner.hpp"
#include "app/io/json.hpp"
#include "app/model/seed.hpp"
#include "app/ops/operations.hpp"
#include "app/params/sets.hpp"
#include "app/reference/keys.hpp"
#include "app/vectors/write.hpp"
#include "tests/support/temporary_directory.hpp"

namespace fhegpu::test {

std::vector<Parameters> sets_in(const std::string& argument) {
  return params::load_parameter_sets({&argument, 1}).sets;
}

Parameters set_named(const std::string& name) {
  for (const std::string& file :
       {kOddShapes, kTunedShapes, kConventionSets, kVectorSets, kCompanionSets}) {
    for (const Parameters& set : sets_in(file)) {
      if (set.name == name) return set;
    }
  }
  return sets_in(name).at(0);
}

SharedKeys keys_of(const std::string& name, Seed seed) {
  return std::make_shared<reference::Keys>(set_named(name), seed);
}

harness::CaseResult verify(backends::Backend& backend, const harness::CaseId& id,
                           const SharedKeys& keys, const std::string& variant, Seed seed) {
  const harness::Operation* operation =
      *std::ranges::find(ops::kOperations, id.op, &harness::Operation::name);
  return harness::Runner(backend, {harness::Purpose::kVerify, seed})
      .run({operation, id, keys, variant, true, "replay"});
}

harness::CaseResult measure_noise(backends::Backend& backend, const harness::CaseId& id,
                                  const SharedKeys& keys, const std::string& variant) {
  const harness::Operation* operation =
      *std::ranges::find(ops::kNoiseOperations, id.op, &harness::Operation::name);
  return harness::Runner(backend, {harness::Purpose::kNoise, 1})
      .run({operation, id, keys, variant, true, "replay"});
}

bool is_part(const harness::Operation& operation) {
  return &operation == &ops::kPolyProduct || &operation == &ops::kExternalProduct ||
         &operation == &ops::kBlindRotate;
}

std::string failures_of(backends::Backend& backend, const Parameters& set, size_t batch,
                        Seed seed) {
  const SharedKeys keys = std::make_shared<reference::Keys>(set, batch + seed - 1);
  const harness::Selection selection{.batches = {batch}, .kinds = {"unsigned-bounded"}};
  std::vector<std::string> failures;
  for (const harness::Operation* operation : ops::kOperations) {
    if (operation->uses == harness::Uses::kNoKeys || !operation->measured_by_default ||
        is_part(*operation) || (operation == &ops::kKeygen && backend.name() != "cuda")) {
      continue;
    }
    std::vector<std::string> variants{""};
    if (operation->uses == harness::Uses::kBootstrap) variants = backend.variants_for(set);
    if (variants.empty()) failures.push_back("no variant runs " + set.name);
    for (const std::string& variant : variants) {
      for (const harness::CaseId& id : operation->cases(selection, &set)) {
        const harness::CaseResult result = verify(backend, id, keys, variant, seed);
        if (result.status != harness::Status::kPass) {
          failures.push_back(fmt::format("{} {}: {}", id.label(), variant, result.reason));
        }
      }
    }
  }
  return fmt::to_string(fmt::join(failures, "\n"));
}

std::map<std::string, size_t> matching_vector_files(backends::Backend& backend) {
  const auto digests = io::read_json_file("tests/data/vector_digests.json", size_t{1} << 20);
  std::map<std::string, size_t> matches;
  for (const auto& [name, expected] : digests.items()) {
    const TemporaryDirectory directory;
    const Parameters set = set_named(name);
    vectors::VectorFolder folder(directory.path(), set);
    vectors::write_vectors(backend, set, parse_seed(expected["seed"]), folder,
                           [](const std::string&) {});
    folder.save();
    for (const auto& [file, digest] : expected["sha256"].items()) {
      if (sha256_of(directory.path() / file) != digest.get<std::string>()) {
        throw std::runtime_error(fmt::format("{} of {} has another digest", file, name));
      }
      ++matches[name];
    }
  }
  return matches;
}

void skip(const std::string& why) {
  constexpr int kSkipped = 77;
  fmt::print("skipped: {}\n", why);
  std::exit(kSkipped);
}

std::unique_ptr<backends::Backend> gpu_or_skip() {
  if (const backends::GpuList list = backends::list_gpus(); list.gpus.empty())
    skip("no GPU: " + list.why_none);
  return backends::open_backend("cuda", {});
}

}  // namespace fhegpu::test
