// `fhegpu plan`: shows which configuration the planner chooses for each set and batch, and which
// come next. It runs and compiles nothing, and with a named card it needs no GPU.

#include <set>

#include <nlohmann/json.hpp>

#include "app/backends/backend.hpp"
#include "app/cli/options.hpp"
#include "app/cli/sets.hpp"
#include "app/io/json.hpp"
#include "app/io/output_file.hpp"

namespace fhegpu::cli {
namespace {

using backends::Candidate;
using Json = nlohmann::ordered_json;

struct PlanOptions {
  BackendOptions backend;
  std::vector<std::string> params;
  std::string only_set;
  std::string op = "pbs";
  std::string variant;
  std::vector<size_t> batches;
  size_t streams = 1;
  std::string json;
};

/// The planner that the options ask for, and the name of its card.
struct Target {
  std::string name;
  backends::Planning planning;
};

/// A card's name means that card, whatever GPU there is. An architecture limits the GPU at hand, as
/// it does in a run, and without a GPU it stands for the first card that has it.
Target target_of(const BackendOptions& options) {
  const std::string& card = options.plan_for;
  if (!card.empty() && !card.starts_with("sm_")) return {card, backends::Planning::for_card(card)};
  if (const auto found = backends::list_gpus(); !options.device && found.gpus.empty()) {
    if (!card.empty()) return {card, backends::Planning::for_card(card)};
    throw BackendError(
        fmt::format("no GPU: {}; name a card, as in --plan-for h100", found.why_none));
  }
  const auto backend = backends::open_backend("cuda", options.device, card);
  const std::string gpu = backends::usable_gpu(options.device.value_or(0)).name;
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the cuda backend has a planner.
  return {card.empty() ? gpu : fmt::format("{} (planned for {})", gpu, card), *backend->planning()};
}

/// Returns the best candidate of each of the next few families. The others differ from one of these
/// only in detail.
std::vector<Candidate> runners_up(const std::vector<Candidate>& candidates) {
  constexpr size_t kMost = 4;
  std::set<std::string> families{candidates.front().family};
  std::vector<Candidate> found;
  for (const Candidate& candidate : candidates) {
    if (found.size() < kMost && families.insert(candidate.family).second)
      found.push_back(candidate);
  }
  return found;
}

Json json_of(const Candidate& candidate) {
  return {{"variant", candidate.variant},
          {"kernel", candidate.kernel},
          {"configuration", candidate.configuration},
          {"predicted_ms", candidate.predicted_ms},
          {"predicted_by", candidate.predicted_by},
          {"needs_nvrtc", candidate.needs_compiler}};
}

void print_candidate(std::FILE* stream, const char* label, const Candidate& candidate) {
  fmt::print(stream, "  {:<7}{:>10}  {:<11}{:<13}{}\n", label,
             io::duration_text(candidate.predicted_ms), candidate.predicted_by,
             candidate.needs_compiler ? "NVRTC" : "precompiled", candidate.configuration);
}

/// Returns the largest terms of a model's prediction with their shares, or nothing if it has none.
std::string largest_terms(const std::map<std::string, double>& terms) {
  constexpr size_t kMost = 4;
  std::vector<std::pair<double, std::string>> by_time;
  double total = 0;
  for (const auto& [name, milliseconds] : terms) {
    by_time.emplace_back(milliseconds, name);
    total += milliseconds;
  }
  std::ranges::sort(by_time, std::greater());
  std::string text;
  for (const auto& [milliseconds, name] :
       std::span(by_time).first(std::min(kMost, by_time.size()))) {
    text += fmt::format("{}{} {:.0f}%", text.empty() ? "" : ", ", name, 100 * milliseconds / total);
  }
  return text;
}

/// Prints the plan of one batch, and returns it as JSON.
Json show_case(std::FILE* stream, const backends::Planning& planning, const Parameters& set,
               const std::string& variant, size_t batch) {
  backends::Ranking ranking = planning.rank(set, variant, batch);
  const Candidate& chosen = ranking.candidates.front();
  if (!ranking.note.empty()) {
    const backends::Ranking better =
        planning.rank(set, variant, batch, backends::Listing::kIfNvrtcWereThere);
    ranking.note += fmt::format("; with NVRTC it would take {}",
                                io::duration_text(better.candidates.front().predicted_ms));
  }
  fmt::print(
      stream,
      "\n{}, batch {}: the fastest of {} configurations, in {:.2f} waves with {} of scratch\n",
      io::printable(set.name), batch, ranking.candidates.size(), ranking.waves,
      size_text(ranking.scratch_bytes));
  print_candidate(stream, "chosen", chosen);
  Json json = json_of(chosen);
  json.update({{"waves", ranking.waves},
               {"scratch_bytes", ranking.scratch_bytes},
               {"reproducible", ranking.is_reproducible},
               {"configurations", ranking.candidates.size()},
               {"runners_up", Json::array()}});
  for (const Candidate& candidate : runners_up(ranking.candidates)) {
    print_candidate(stream, "", candidate);
    json["runners_up"].push_back(json_of(candidate));
  }
  if (const std::string terms =
          largest_terms(planning.model_terms(set, chosen.configuration, batch));
      !terms.empty()) {
    ranking.reasons.push_back("by the model, its time goes to " + terms);
  }
  for (const std::string& reason : ranking.reasons) fmt::print(stream, "  {}\n", reason);
  if (ranking.is_reproducible) fmt::print(stream, "  its words are the same at every batch size\n");
  json["reasons"] = ranking.reasons;
  if (!ranking.note.empty()) {
    fmt::print(stream, "  note: {}\n", io::printable(ranking.note));
    json["note"] = ranking.note;
  }
  return json;
}

ExitCode show_plans(const PlanOptions& options) {
  const params::LoadedSets loaded = load_chosen_sets(
      options.params.empty() ? std::vector<std::string>{"2_2"} : options.params, options.only_set);
  if (!options.json.empty()) io::require_writable(options.json, loaded.files);
  backends::check_configuration(options.variant);
  const Target target = target_of(options.backend);
  const backends::Planning planning =
      target.planning.asking_for(options.backend.reproducible, options.streams);

  std::FILE* const stream = options.json == io::kStandardOutput ? stderr : stdout;
  fmt::print(
      stream,
      "Bootstraps on {}. Times are predicted by the model, which was fitted on an H100 alone,\n"
      "and corrected by the built-in h100 rows or by your own tuning where there are any.\n",
      target.name);
  if (options.streams > 1) {
    fmt::print(
        stream,
        "Each batch is one of {} at once. Its time is theirs together, and its waves and its\n"
        "scratch are its own.\n",
        options.streams);
  }
  ExitCode code = ExitCode::kSuccess;
  Json cases = Json::array();
  for (const Parameters& set : loaded.sets) {
    for (const size_t batch :
         options.batches.empty() ? std::vector<size_t>{1, 32, 4096} : options.batches) {
      Json& entry =
          cases.emplace_back(Json{{"op", options.op}, {"params", set.name}, {"batch", batch}});
      if (options.streams > 1) entry["streams"] = options.streams;
      try {
        entry.update(show_case(stream, planning, set, options.variant, batch));
      } catch (const BackendError& error) {
        fmt::print(stream, "\n{}, batch {}: {}\n", io::printable(set.name), batch, error.what());
        entry["reason"] = error.what();
        code = ExitCode::kBackendFailed;
      }
    }
  }
  if (!options.json.empty()) {
    io::write_file(options.json, io::json_text({{"card", target.name}, {"cases", cases}}));
  }
  return code;
}

}  // namespace

void add_plan_command(CLI::App& app, Action& action) {
  const auto [command, options] =
      add_command(app, "plan", "Show which kernel a bootstrap gets, and why", show_plans, action);
  add_sets_options(command, options.params, options.only_set);
  command.add_option("--op", options.op, "The operation; only pbs has kernels to choose from")
      ->check(CLI::IsMember({"pbs"}));
  add_batch_option(command, options.batches, "Batch sizes; 1, 32 and 4096 by default");
  add_planner_options(command, options.backend, options.variant,
                      "Choose only among the configurations of this kernel or arithmetic");
  add_streams_option(command, options.streams, "Plan each batch for this many streams at once");
  add_device_option(command, options.backend);
  command.add_option("--json", options.json, "Write the plans as JSON; - is standard output")
      ->type_name("FILE");
  set_examples(command, {"plan --params my-set.json --batch 1,1000",
                         "plan --params 2_2-mb4 --batch 4096 --plan-for l4 --json -"});
}

}  // namespace fhegpu::cli
