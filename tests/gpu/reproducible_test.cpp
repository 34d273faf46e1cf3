// The promise of the same words at every batch size, on the kernels: all members of a family
// (kernels/bootstrap/planner.hpp) agree, and `exact` and `integer` give their pinned words.

#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/harness/runner.hpp"
#include "app/model/host.hpp"
#include "app/ops/operations.hpp"
#include "app/reference/keys.hpp"
#include "app/reference/random_stream.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/instances.hpp"
#include "tests/support/pinned.hpp"
#include "tests/support/sets.hpp"

namespace fhegpu {
namespace {

/// Configurations that must all give the same words for a set.
struct Family {
  Parameters set;
  std::vector<std::string> members;
};

backends::Planning planning_of(const backends::Backend& backend) {
  return backend.planning().value_or(backends::Planning::for_card("h100"));
}

/// Returns the planner's choices for a small, a middling and a large batch, and `others` more that
/// are drawn from all it lists. If it lists only a few, it returns them all.
Family family_of(const backends::Planning& planning, const Parameters& set,
                 const std::string& variant, size_t others) {
  std::set<std::string> members;
  for (const size_t batch : {1, 132, 2112}) {
    members.insert(planning.rank(set, variant, batch).candidates.front().configuration);
  }
  const auto all = planning.rank(set, variant, 1, backends::Listing::kAll).candidates;
  const bool takes_all = all.size() <= 8;
  reference::RandomStream random(all.size());
  for (size_t i = 0; i < (takes_all ? all.size() : others); ++i) {
    members.insert(all[takes_all ? i : random.word() % all.size()].configuration);
  }
  return {set, {members.begin(), members.end()}};
}

/// Returns the set with few steps, which are enough for any difference in rounding to spread.
Parameters shortened(Parameters set) {
  set.lwe_dimension = 6 * set.grouping_factor;
  return set;
}

/// Runs three inputs alone, repeated in a small batch, and repeated past one wave, on every member.
/// A failure lists the members and batches that gave each digest.
void check_agreement(backends::Backend& backend, const std::vector<Family>& families) {
  std::vector<std::pair<const Parameters*, std::string>> kernels;
  for (const Family& family : families) {
    for (const std::string& member : family.members) kernels.emplace_back(&family.set, member);
  }
  parallel_for(kernels.size(),
               [&](size_t i) { backend.compile(*kernels[i].first, kernels[i].second); });

  for (const auto& [set, members] : families) {
    constexpr size_t kInputs = 3;
    auto task =
        ops::kPbs
            .make({"pbs", set.name, {}, kInputs}, std::make_shared<reference::Keys>(set, 1), 1)
            ->task()
            .as<backends::BootstrapTask>();
    task.tables = task.tables.select(task.table_indices.at({0, 1, 2}));
    task.input_indices = task.output_indices = {};

    std::map<std::string, std::set<std::string>> runs;
    for (const std::string& member : members) {
      const auto wave = static_cast<size_t>(1 / planning_of(backend).rank(set, member, 1).waves);
      for (const size_t copies : {size_t{1}, size_t{7}, wave / kInputs + 4}) {
        for (const std::string& digest : test::digests_of_copies(backend, task, member, copies)) {
          runs[digest].insert(fmt::format("{} at {}", member, copies * kInputs));
        }
      }
    }
    std::string listing;
    for (const auto& [digest, names] : runs) {
      listing += fmt::format("\n{:.8}:\n  {}", digest, fmt::join(names, "\n  "));
    }
    INFO(fmt::format("{}: k {}, N {}, {} levels of {} bits, groups of {}, {}-bit torus{}", set.name,
                     set.glwe_dimension, set.polynomial_size, set.pbs.levels, set.pbs.base_log,
                     set.grouping_factor, set.torus_bits, listing));
    CHECK(runs.size() == 1);
  }
}

}  // namespace

TEST_CASE("exact and integer give their pinned words", "[gpu][reproducible]") {
  const auto backend = test::gpu_or_skip();
  for (const auto& [task, digests] : test::pinned_bootstraps()) {
    for (const auto& [variant, pinned] : digests) {
      for (const size_t copies : {1, 20, 600}) {
        INFO(task.keys->parameters().name << ", " << variant << ", " << copies << " copies");
        const auto found = test::digests_of_copies(*backend, task, variant, copies);
        CHECK(fmt::to_string(fmt::join(std::set(found.begin(), found.end()), " ")) == pinned);
      }
    }
  }
}

TEST_CASE("the families of built-in sets agree", "[gpu][reproducible]") {
  const auto backend = test::gpu_or_skip();
  backend->require_reproducible();
  std::vector<Family> families;
  for (const char* name : {"2_2", "2_2-mb4", "2_2-mb3", "1_1-mb2", "bool", "3_3", "4_4"}) {
    families.push_back(family_of(planning_of(*backend), shortened(test::set_named(name)), "", 1));
  }
  check_agreement(*backend, families);
}

TEST_CASE("the families of random shapes agree", "[gpu][reproducible][random]") {
  const auto backend = test::gpu_or_skip();
  backend->require_reproducible();
  const backends::Planning planning = planning_of(*backend);
  std::vector<Family> families;
  for (size_t index = 0; index < 12; ++index) {
    const test::Instance instance = test::random_instance(planning.asking_for(false), index);
    const std::string variant = instance.configuration.substr(0, instance.configuration.find(':'));
    families.push_back(family_of(planning, instance.set, variant, 2));
  }
  check_agreement(*backend, families);
}

TEST_CASE("the resident and the staged kernels agree", "[gpu][reproducible]") {
  const auto backend = test::gpu_or_skip();
  std::vector<Family> families;
  // None of these has half words, and 1_1-mb2 has an odd number of rows.
  for (const char* name : {"bool", "2_2-mb3", "1_1-mb2"}) {
    Family& family = families.emplace_back(shortened(test::set_named(name)));
    family.members = {"staged", "resident:reads_bundles=0"};
    if (family.set.multi_bit()) family.members.emplace_back("resident:reads_bundles=1");
  }
  check_agreement(*backend, families);
}

TEST_CASE("every operation passes bench on several streams", "[gpu][streams]") {
  const auto backend = test::gpu_or_skip();
  const SharedKeys keys = test::keys_of("toy");
  for (harness::CaseId id :
       std::vector<harness::CaseId>{{"keyswitch"},
                                    {"pbs"},
                                    {"ks-pbs"},
                                    {"pbs", {}, "many-lut"},
                                    {"rand", {}, "unsigned"},
                                    {"compress"},
                                    {"decompress"},
                                    {"squash"},
                                    {.op = "circuit", .kind = "add", .bits = 8}}) {
    id.params = "toy";
    id.batch = 9;
    id.streams = 5;
    const harness::CaseResult result =
        harness::Runner(*backend, {harness::Purpose::kBench, 1})
            .run({ops::find_operation(harness::Purpose::kBench, id.op), id, keys, {}, true, {}});
    INFO(id.label() << ": " << result.reason);
    CHECK(result.status == harness::Status::kPass);
  }
}

}  // namespace fhegpu
