// `fhegpu batch write` and `fhegpu batch check`, for a design that runs in a simulator or on an
// FPGA. The first writes the inputs and the keys of one case of `verify` to a folder. The second
// makes that case again from the folder's batch.json, and has it judge the folder's outputs.hex.
// docs/reference/batches.md is their manual.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "app/cli/case_list.hpp"
#include "app/cli/console.hpp"
#include "app/cli/outputs.hpp"
#include "app/cli/process.hpp"
#include "app/cli/sets.hpp"
#include "app/io/output_file.hpp"
#include "app/ops/operations.hpp"
#include "app/params/file.hpp"
#include "app/params/json.hpp"
#include "app/params/struct.hpp"
#include "app/results/result_file.hpp"
#include "app/vectors/conventions_file.hpp"
#include "app/vectors/hex_file.hpp"
#include "app/vectors/offline_backend.hpp"

namespace fhegpu::cli {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;
using vectors::BatchArray;

constexpr int kBatchFormat = 1;
constexpr const char* kIndexFile = "batch.json";
constexpr const char* kOutputFile = "outputs.hex";
/// An even batch has no permutations, which few designs take.
constexpr size_t kDefaultBatch = 16;

std::string file_of(std::string_view array) { return fmt::format("{}.hex", array); }

/// The case that a folder is for, with its inputs.
struct FolderCase {
  /// Makes the first case that the options select. `sets` has at most one set.
  FolderCase(const RunOptions& options, const params::LoadedSets& sets, Seed seed,
             vectors::OfflineBackend& backend)
      : planned(list_cases(options, sets, backend, seed, nullptr).cases.at(0).planned) {
    const std::string& kind = planned.id.kind;
    const bool is_every_gate = planned.operation == &ops::kGates && kind.empty();
    const bool is_stress_test =
        planned.operation == &ops::kPbs && !kind.empty() && kind != ops::kManyLut;
    if (is_every_gate || is_stress_test)
      throw InputError(planned.id.label() + " takes many calls, and a folder holds one");
    subject = planned.make(seed);
    inputs = vectors::inputs_of(subject->task(),
                                planned.keys ? planned.keys->parameters().torus_bits : kWordBits);
    output = backend.output_of(subject->task());
  }

  /// Returns a digest of the inputs, and of one GGSW, which stands for the keys of its seed.
  [[nodiscard]] std::string digest() const {
    std::string digests;
    for (const BatchArray& array : inputs) digests += sha256_of_text(array.bytes);
    if (planned.keys) {
      const Ggsw first = planned.keys->ggsw(0);
      digests += sha256_of_text(backends::ArrayCopy::of({}, first.values()).bytes);
    }
    return sha256_of_text(digests);
  }

  harness::PlannedCase planned;
  std::unique_ptr<harness::Case> subject;
  std::vector<BatchArray> inputs;
  BatchArray output;
};

/// Fills in the defaults of `batch write`, and refuses options that would select several cases.
RunOptions options_of_one_case(RunOptions options) {
  harness::Selection& selection = options.selection;
  const std::array<std::pair<const char*, size_t>, 8> counts{
      {{"--op", options.ops.size()},
       {"--batch", selection.batches.size()},
       {"--kind or --circuit", selection.kinds.size() + selection.netlists.size()},
       {"--log-size", selection.log_sizes.size()},
       {"--element-bytes", selection.element_bytes.size()},
       {"--bits or --circuit", selection.bits.size() + selection.netlists.size()},
       {"--bound", selection.bounds.size()},
       {"--params", options.params.size()}}};
  for (const auto& [option, count] : counts) {
    if (count > 1) throw InputError(fmt::format("a folder holds one case, so give one {}", option));
  }
  if (options.params.empty()) options.params = {"toy"};
  if (selection.batches.empty()) selection.batches = {kDefaultBatch};
  if (options.ops[0] == ops::kGates.name && selection.kinds.empty()) selection.kinds = {"nand"};
  // The check may run in another folder.
  for (std::string& file : selection.netlists) file = fs::absolute(file);
  return options;
}

Json json_of(const BatchArray& array) {
  return {{"word_bits", 8 * array.word_bytes}, {"words", array.words()}, {"shape", array.shape}};
}

/// Writes the files, all or none, and removes those of an earlier batch that this one lacks. The
/// outputs are the user's, and stay, as do the other files of a folder that held no batch.
void save(const fs::path& folder, const std::map<std::string, std::string>& files, bool force) {
  std::vector<std::string> names{kIndexFile};
  for (const std::string_view array : vectors::kBatchArrayNames) names.push_back(file_of(array));
  std::vector<io::FileChange> changes;
  std::error_code absent;
  const bool holds_batch = fs::exists(folder / kIndexFile, absent);
  for (const std::string& name : names) {
    if (!holds_batch && !files.contains(name)) continue;
    const bool is_there = exists(fs::symlink_status(folder / name, absent));
    if (is_there && !force) {
      throw InputError(
          fmt::format("{} exists; --force replaces the batch", (folder / name).string()));
    }
    if (files.contains(name)) {
      changes.push_back({folder / name, files.at(name)});
    } else if (is_there) {
      changes.push_back({folder / name, std::nullopt});
    }
  }
  io::create_folder(folder);
  // Saving is short, and stopping it would leave some files old and others new.
  catch_interrupts();
  io::change_files(changes);
}

/// Returns the options of `verify` that select the case of a batch.json. They pass through the
/// command line's parser, so the file is held to the same limits as a user.
RunOptions options_of(const io::Field& id) {
  id.allow_only({"op", "params", "batch", "kind", "circuit", "log_size", "element_bytes",
                 "in_place", "bits", "bound"});
  std::vector<std::string> arguments{"--op=" + id["op"].text()};
  for (const io::Field& member : id.children()) {
    std::string option = "--" + member.key();
    std::ranges::replace(option, '_', '-');
    if (member.key() == "in_place") {
      if (member.boolean()) arguments.push_back(option);
    } else if (member.key() != "op" && member.key() != "params") {
      const std::string value =
          member.is_text() ? member.text() : std::to_string(member.whole_number(0, SIZE_MAX));
      arguments.insert(arguments.end(), {option, value});
    }
  }
  try {
    return parse_run_options(harness::Purpose::kVerify, arguments);
  } catch (const InputError& error) {
    id.fail(error.what());
  }
}

/// Returns the set of a batch.json, or no set for an operation without keys.
params::LoadedSets sets_of(const io::Field& index) {
  params::LoadedSets loaded;
  const std::string name = index["case"]["params"].text();
  if (name.empty()) return loaded;
  loaded.sets = {params::read_struct(index["params"], loaded.warnings)};
  loaded.sets[0].name = loaded.arguments[name] = name;
  return loaded;
}

/// Judges the outputs, of which not one word may be missing.
harness::CaseResult judge(const FolderCase& made, const fs::path& file, Seed seed,
                          vectors::OfflineBackend& backend) {
  harness::Runner runner(
      backend, {.purpose = harness::Purpose::kVerify, .seed = seed, .only_first_call = true});
  const BatchArray& output = made.output;
  std::string summary = fmt::format("{} does not exist", file.string());
  size_t missing = output.words();
  if (std::error_code absent; fs::exists(file, absent)) {
    vectors::HexArray found = vectors::read_hex_file(file, output.words(), output.word_bytes);
    if (found.missing == 0) {
      backend.answer_with(std::move(found.bytes));
      return runner.run(made.planned);
    }
    missing = found.missing;
    const size_t width = output.shape.size() > 1 ? output.shape[1] : 1;
    summary = fmt::format("{} of {} words are missing; the first is word {}, in row {}: {}",
                          missing, output.words(), found.first_missing, found.first_missing / width,
                          found.why_missing);
  }
  harness::CaseResult result = runner.blank_result(made.planned);
  result.status = harness::Status::kFail;
  result.diff = {.stage = "output",
                 .summary = summary,
                 .differing = missing,
                 .compared = output.words(),
                 .patterns = {"never written"}};
  result.reason = harness::WrongResult(*result.diff).what();
  return result;
}

}  // namespace

ExitCode write_batch(const WriteBatchOptions& options) {
  const RunOptions selection = options_of_one_case(options.selection);
  const Seed seed = parse_seed(selection.backend.seed);
  const params::LoadedSets sets = load_chosen_sets(selection.params, selection.only_set);
  if (sets.sets.size() != 1) {
    throw InputError(fmt::format("--params {} has {} sets, so pick one with --only",
                                 selection.params[0], sets.sets.size()));
  }
  const Json conventions =
      options.conventions.empty()
          ? Json::object()
          : io::read_json_file(options.conventions, params::kMaxParameterFileBytes);
  vectors::OfflineBackend backend(vectors::read_declarations({conventions, options.conventions}));
  FolderCase made(selection, sets, seed, backend);
  if (made.planned.keys) warn_about_failures(sets.sets[0]);

  Json index{{"format", kBatchFormat},
             {"case", results::case_id_json(made.planned.id)},
             {"arguments", vectors::arguments_of(made.subject->task())},
             {"seed", seed_text(seed)},
             {"conventions", conventions},
             {"params", made.planned.keys ? params::to_json(sets.sets[0]) : Json()},
             {"inputs_sha256", made.digest()}};
  std::vector<BatchArray> arrays = std::move(made.inputs);
  std::ranges::move(backend.keys_of(made.subject->task()), std::back_inserter(arrays));
  std::map<std::string, std::string> files;
  std::string listing;
  const auto describe = [&](const BatchArray& array) {
    index["files"][file_of(array.name)] = json_of(array);
    return fmt::format("  {:<18}  {} words of {} bits\n", file_of(array.name),
                       fmt::join(array.shape, " x "), 8 * array.word_bytes);
  };
  for (BatchArray& array : arrays) {
    files[file_of(array.name)] =
        vectors::hex_text(std::exchange(array.bytes, {}), array.word_bytes);
    listing += describe(array);
  }
  const std::string output = describe(made.output);
  files[kIndexFile] = io::json_text(index);
  save(options.folder, files, options.force);

  fmt::print("wrote {} to {}, seed {}:\n{}`fhegpu batch check {}` then needs:\n{}",
             io::printable(made.planned.id.label()), io::printable(options.folder), seed_text(seed),
             listing, io::printable(harness::shell_word(options.folder)), output);
  return ExitCode::kSuccess;
}

ExitCode check_batch(const CheckBatchOptions& options) {
  const fs::path folder = options.folder;
  const fs::path outputs =
      options.outputs.empty() ? folder / kOutputFile : fs::path(options.outputs);
  std::vector<std::string> inputs{folder / kIndexFile, folder / kOutputFile, outputs};
  for (const std::string_view array : vectors::kBatchArrayNames)
    inputs.push_back(folder / file_of(array));
  check_output_files(options.files, inputs);

  const Json document = io::read_json_file(folder / kIndexFile, params::kMaxParameterFileBytes);
  const io::Field index(document, folder / kIndexFile);
  if (index["format"].as_whole_number() != unsigned{kBatchFormat})
    index["format"].expected(fmt::to_string(kBatchFormat), "a later format needs a later fhegpu");
  const Seed seed = results::read_seed(index["seed"]);
  const params::LoadedSets sets = sets_of(index);
  vectors::OfflineBackend backend(vectors::read_declarations(index["conventions"]));
  const RunOptions selection = options_of(index["case"]);
  check_output_files(options.files, selection.selection.netlists);
  const FolderCase made(selection, sets, seed, backend);
  if (made.digest() != index["inputs_sha256"].text()) {
    index["inputs_sha256"].fail(
        "this case now has other inputs, since the file was edited or is from another version of "
        "fhegpu; write the batch again");
  }

  harness::RunResults run{harness::RunContext::now("batch check", backend, seed, sets.sets),
                          {judge(made, outputs, seed, backend)}};
  harness::CaseResult& result = run.cases[0];
  if (result.status != harness::Status::kPass) {
    result.replay = "fhegpu batch check " + harness::shell_word(options.folder);
    if (!options.outputs.empty())
      result.replay += " --outputs " + harness::shell_word(options.outputs);
  }
  Console console(table_stream(options.files), harness::Purpose::kVerify, {result.key()});
  console.finished(result);
  console.end(run);
  return unless_a_case_failed(run.cases, reporting_errors([&] {
                                write_results(options.files, run);
                                return exit_code_of(run.cases);
                              }));
}

}  // namespace fhegpu::cli
