// The rules for when two runs can be compared or merged. A result file may lack a detail of its
// machine, such as the size of the L2. That detail then reads as zero or empty, and these rules do
// not compare it.

#include "app/harness/run_results.hpp"

#include <algorithm>
#include <ctime>
#include <map>

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/io/text.hpp"
#include "app/model/host.hpp"
#include "app/model/seed.hpp"

namespace fhegpu::harness {
namespace {

/// Lists the conventions under which a plugin may have more noise than under TFHE-rs's.
std::optional<std::vector<std::string>> widening_conventions(const backends::Backend& backend) {
  std::vector<std::string> names;
  const auto add = [&](std::string_view member, Digits digits) {
    if (digits == Digits::kTruncated || digits == Digits::kUnsigned)
      names.push_back(fmt::format("{}={}", member, kDigitsNames.at(static_cast<size_t>(digits))));
  };
  add("bootstrap_digits", backend.conventions().bootstrap_digits);
  add("keyswitch_digits", backend.conventions().keyswitch_digits);
  if (backend.traits().black_box) names.emplace_back("generate_keys");
  if (names.empty() && backend.plugin_digest().empty()) return {};
  return names;
}

}  // namespace

RunContext RunContext::now(std::string command, const backends::Backend& backend, Seed seed,
                           std::vector<Parameters> sets) {
  return {.command = std::move(command),
          .date = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))),
          .backend = backend.name(),
          .gpu = backend.gpu(),
          .cpu = host_cpu_model(),
          .threads = host_threads(),
          .seed = seed,
          .build = this_build(),
          .sets = std::move(sets),
          .plugin_digest = backend.plugin_digest(),
          .plugin_version = backend.plugin_version(),
          .reproducible = backend.requires_reproducible(),
          .declarations = by_name(backend.conventions().declared),
          .conventions = widening_conventions(backend)};
}

std::string RunContext::judged_under() const {
  std::vector<std::string> parts = conventions.value_or(std::vector<std::string>{});
  for (const auto& [name, value] : declarations) parts.push_back(fmt::format("{}={}", name, value));
  return io::printable(fmt::to_string(fmt::join(parts, ", ")));
}

std::string RunContext::device() const {
  if (!gpu) return fmt::format("{} ({} threads)", cpu.name, threads);
  return gpu->planned_for.empty() ? gpu->name
                                  : fmt::format("{} (planned for {})", gpu->name, gpu->planned_for);
}

std::string RunContext::identity() const {
  constexpr size_t kDigestDigitsShown = 12;
  std::string text = label.empty() ? backend : fmt::format("{}: {}", label, backend);
  if (!plugin_version.empty()) text += " " + plugin_version;
  if (!plugin_digest.empty())
    text += fmt::format(" (SHA-256 {})", plugin_digest.substr(0, kDigestDigitsShown));
  if (reproducible) text += " with --reproducible";
  if (const std::string terms = judged_under(); !terms.empty()) text += " under " + terms;
  text += " on " + device();
  if (!build.commit.empty()) text += ", fhegpu's commit " + build.commit;
  return text;
}

namespace {

std::string method_text(backends::TimingMethod method) {
  return fmt::format("a {} cache{}", method.cache == backends::Cache::kWarm ? "warm" : "cold",
                     method.host_to_host ? " from host to host" : "");
}

std::string differ(std::string_view what, std::string_view a, std::string_view b) {
  return fmt::format("their {} differ: {}, and {}", what, a, b);
}

/// Returns how two GPUs of the same name differ, if they do. One name can stand for cards of
/// several sizes, or for a partition of a card.
std::optional<std::string> why_another_gpu(const backends::GpuDescription& a,
                                           const backends::GpuDescription& b) {
  // Error correction and the driver take up to an eighth of a card's memory, so two cards of one
  // model may report sizes that differ by 8/7. This ratio allows that with a margin.
  constexpr double kMemoryRatio = 1.25;
  const auto compare = [&](auto member, const char* what,
                           double ratio = 1) -> std::optional<std::string> {
    const auto [least, most] = std::minmax(a.*member, b.*member);
    if (least == 0 || static_cast<double>(most) <= ratio * static_cast<double>(least)) return {};
    return differ("devices", fmt::format("{} with {} {}", a.name, a.*member, what),
                  fmt::format("one with {}", b.*member));
  };
  if (auto cause = compare(&backends::GpuDescription::multiprocessors, "multiprocessors"))
    return cause;
  if (auto cause = compare(&backends::GpuDescription::l2_bytes, "bytes of L2")) return cause;
  return compare(&backends::GpuDescription::memory_bytes, "bytes of memory", kMemoryRatio);
}

/// Whether two CPUs may be the same model. A file that has no id for its CPU has only the name to
/// go by. Linux gives Arm CPUs no name, so theirs is kUnnamedCpu followed by any id. The bare
/// kUnnamedCpu therefore matches every name that starts with it.
bool may_be_one_model(const CpuModel& a, const CpuModel& b) {
  if (!a.id.empty() && !b.id.empty()) return a.name == b.name && a.id == b.id;
  return a.name == b.name || (a.name == kUnnamedCpu && b.name.starts_with(kUnnamedCpu)) ||
         (b.name == kUnnamedCpu && a.name.starts_with(kUnnamedCpu));
}

std::optional<std::string> why_another_device(const RunContext& a, const RunContext& b) {
  if (a.gpu && b.gpu && a.device() == b.device()) return why_another_gpu(*a.gpu, *b.gpu);
  if (!a.gpu && !b.gpu && a.threads == b.threads) {
    if (may_be_one_model(a.cpu, b.cpu)) return {};
    if (a.cpu.name == b.cpu.name) return differ("devices", a.cpu.name + " " + a.cpu.id, b.cpu.id);
  }
  return differ("devices", a.device(), b.device());
}

/// Returns the set of that name, or null unless the run has it and has recorded its companions.
const Parameters* recorded_set(const RunContext& context, const std::string& name) {
  const auto set = std::ranges::find(context.sets, name, &Parameters::name);
  return set == context.sets.end() || context.unrecorded_companions.contains(name) ? nullptr
                                                                                   : &*set;
}

/// Returns the set without any companion, not even the drift technique.
Parameters own_values(Parameters set) {
  set.companions = {};
  return set;
}

std::vector<CaseResult> common_cases(const RunResults& a, const RunResults& b) {
  std::set<CaseKey> keys;
  for (const CaseResult& result : a.cases) keys.insert(result.key());
  std::vector<CaseResult> common;
  std::ranges::copy_if(b.cases, std::back_inserter(common),
                       [&](const CaseResult& result) { return keys.contains(result.key()); });
  return common;
}

/// Returns a remark on the companions that a case uses, if one of its two runs did not record them.
std::optional<std::string> remark_on_companions(const CaseId& id, const RunContext& a,
                                                const RunContext& b) {
  const auto in_a = std::ranges::find(a.sets, id.params, &Parameters::name);
  const auto in_b = std::ranges::find(b.sets, id.params, &Parameters::name);
  if (in_a == a.sets.end() || in_b == b.sets.end() ||
      (recorded_set(a, id.params) != nullptr && recorded_set(b, id.params) != nullptr)) {
    return {};
  }
  // Every result file says whether a set uses the drift technique, since that is part of the set's
  // modulus switch field. The drift can thus be compared even where the other companions cannot.
  if (in_a->companions.drift.zeros != in_b->companions.drift.zeros)
    return id.params + ": the two runs differ in their use of the drift technique";
  if (!uses_companions(id.op, in_a->companions) && !uses_companions(id.op, in_b->companions))
    return {};
  return id.params + ": one run does not record its companions, so they may differ";
}

}  // namespace

std::optional<std::string> why_not_comparable(const RunContext& a, const RunContext& b) {
  if (auto cause = why_another_device(a, b)) return cause;
  if (a.method != b.method) {
    return differ("ways of timing", method_text(a.method), method_text(b.method));
  }
  // Different plugins have their own conventions, as their comparison's reader knows.
  const bool changes_conventions =
      a.backend == b.backend && a.conventions && b.conventions && a.conventions != b.conventions;
  if (a.declarations != b.declarations || changes_conventions) {
    const auto text = [](const std::string& terms) { return terms.empty() ? "none" : terms; };
    return differ("declarations", text(a.judged_under()), text(b.judged_under()));
  }
  const std::set<std::string> names = differing_sets(a, b);
  if (!names.empty()) return sets_differ(*names.begin());
  return {};
}

std::optional<std::string> why_not_comparable(const RunResults& a, const RunResults& b) {
  if (auto cause = why_not_comparable(a.context, b.context)) return cause;
  return why_other_companions(common_cases(a, b), a.context, b.context);
}

std::vector<std::string> remarks_on(const RunResults& baseline, const RunResults& current) {
  std::vector<std::string> remarks;
  // A figure that a file lacks is zero or empty, and is not compared.
  const auto compare = [&]<class Value>(const char* what, const Value& before, const Value& now) {
    if (before != Value{} && now != Value{} && before != now)
      remarks.push_back(fmt::format("{} changed from {} to {}", what, before, now));
  };
  const RunContext& a = baseline.context;
  const RunContext& b = current.context;
  if (a.gpu && b.gpu) {
    compare("the driver's CUDA version", a.gpu->driver, b.gpu->driver);
    compare("the CUDA Toolkit", a.gpu->toolkit, b.gpu->toolkit);
    compare("the GPU's clock in MHz", a.gpu->clock_mhz, b.gpu->clock_mhz);
    compare("the memory's clock in MHz", a.gpu->memory_clock_mhz, b.gpu->memory_clock_mhz);
  }
  compare("fhegpu's compiler", a.build.compiler, b.build.compiler);
  if (a.reproducible != b.reproducible) {
    remarks.push_back(
        fmt::format("only the {} has --reproducible", a.reproducible ? "baseline" : "current run"));
  }

  std::set<std::string> about_sets;
  for (const CaseResult& result : common_cases(baseline, current)) {
    if (auto remark = remark_on_companions(result.id, a, b)) about_sets.insert(std::move(*remark));
  }
  remarks.insert(remarks.end(), about_sets.begin(), about_sets.end());
  return remarks;
}

bool have_the_same_keys(const RunContext& a, const RunContext& b) {
  return a.seed == b.seed && a.keys_digest == b.keys_digest;
}

std::optional<std::string> why_not_one_run(const RunContext& a, const RunContext& b) {
  if (a.backend != b.backend) return differ("backends", a.backend, b.backend);
  if (a.plugin_digest != b.plugin_digest) return "their plugins are different builds";
  if (a.label != b.label) return differ("labels", '"' + a.label + '"', '"' + b.label + '"');
  if (a.reproducible != b.reproducible) return "only one has --reproducible";
  if (a.keys_digest != b.keys_digest) return "their --keys are not the same";
  if (a.seed != b.seed) return differ("seeds", seed_text(a.seed), seed_text(b.seed));
  const auto source = [](const Build& build) { return build.version + " " + build.commit; };
  if (source(a.build) != source(b.build)) return differ("builds", source(a.build), source(b.build));
  return why_not_comparable(a, b);
}

std::optional<std::string> why_other_companions(std::span<const CaseResult> cases,
                                                const RunContext& a, const RunContext& b) {
  for (const CaseResult& result : cases) {
    const Parameters* const in_a = recorded_set(a, result.id.params);
    const Parameters* const in_b = recorded_set(b, result.id.params);
    if (in_a != nullptr && in_b != nullptr &&
        companions_used_by(result.id.op, in_a->companions) !=
            companions_used_by(result.id.op, in_b->companions)) {
      return fmt::format("each has a set named {}, with other companions for {}", result.id.params,
                         result.id.op);
    }
  }
  return {};
}

std::string sets_differ(const std::string& name) {
  return fmt::format("each has a set named {}, with other values", name);
}

std::set<std::string> differing_sets(const RunContext& a, const RunContext& b) {
  std::map<std::string_view, const Parameters*> sets_of_a;
  for (const Parameters& set : a.sets) sets_of_a.emplace(set.name, &set);
  std::set<std::string> names;
  for (const Parameters& set : b.sets) {
    const auto namesake = sets_of_a.find(set.name);
    if (namesake != sets_of_a.end() && own_values(*namesake->second) != own_values(set)) {
      names.insert(set.name);
    }
  }
  return names;
}

void add_sets(RunContext& context, std::span<const Parameters> sets) {
  std::set<std::string> names;
  for (const Parameters& set : context.sets) names.insert(set.name);
  for (const Parameters& set : sets) {
    if (names.insert(set.name).second) context.sets.push_back(set);
  }
}

}  // namespace fhegpu::harness
