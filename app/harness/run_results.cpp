#include "app/harness/run_results.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "app/model/seed.hpp"

namespace fhegpu {
namespace {

std::string method_text(TimingMethod method) {
  return fmt::format("a {} cache{}", method.cache == Cache::kWarm ? "warm" : "cold",
                     method.host_to_host ? " from host to host" : "");
}

std::string differ(std::string_view what, std::string_view a, std::string_view b) {
  return fmt::format("their {} differ: {}, and {}", what, a, b);
}

}  // namespace

std::optional<std::string> why_not_comparable(const RunContext& a, const RunContext& b) {
  if (a.device() != b.device()) return differ("devices", a.device(), b.device());
  if (a.method != b.method) {
    return differ("ways of timing", method_text(a.method), method_text(b.method));
  }
  for (const Parameters& set : a.sets) {
    const auto namesake = std::ranges::find(b.sets, set.name, &Parameters::name);
    if (namesake != b.sets.end() && *namesake != set) {
      return fmt::format("each has a set named {}, with other values", set.name);
    }
  }
  return {};
}

std::optional<std::string> why_not_one_run(const RunContext& a, const RunContext& b) {
  if (a.backend != b.backend) return differ("backends", a.backend, b.backend);
  if (a.plugin_digest != b.plugin_digest) return "their plugins are different builds";
  if (a.seed != b.seed) return differ("seeds", seed_text(a.seed), seed_text(b.seed));
  const auto source = [](const Build& build) { return build.version + " " + build.commit; };
  if (source(a.build) != source(b.build)) return differ("builds", source(a.build), source(b.build));
  return why_not_comparable(a, b);
}

void add_sets(RunContext& context, std::span<const Parameters> sets) {
  for (const Parameters& set : sets) {
    if (std::ranges::count(context.sets, set.name, &Parameters::name) == 0) {
      context.sets.push_back(set);
    }
  }
}

std::optional<std::string> try_to_merge(RunResults& whole, const RunResults& part) {
  if (auto cause = why_not_one_run(whole.context, part.context)) return cause;
  std::set<CaseKey> keys;
  for (const CaseResult& result : whole.cases) keys.insert(result.key());
  for (const CaseResult& result : part.cases) {
    if (keys.contains(result.key())) return "both have the case " + result.key().label();
  }
  whole.cases.insert(whole.cases.end(), part.cases.begin(), part.cases.end());
  add_sets(whole.context, part.context.sets);
  if (whole.context.command != part.context.command) whole.context.command = "report";
  whole.context.shard.clear();
  whole.context.unfinished += part.context.unfinished;
  return {};
}

}  // namespace fhegpu
