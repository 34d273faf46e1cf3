#pragma once

// Writes and reads result files: the JSON in which a run records its context and its cases, and
// from which `compare`, `report`, `gate` and `--resume` work. The JSON of comparisons, GPUs and
// parameter sets is written here too. docs/reference/results.md lists the keys.

#include <filesystem>

#include "app/harness/regression.hpp"
#include "app/harness/run_results.hpp"
#include "app/io/json.hpp"

namespace fhegpu::results {

/// The version of the format, which a file states and the reader requires.
inline constexpr int kResultFormat = 1;
/// A file holds the logarithms of variances, so this value stands for a variance of zero.
inline constexpr double kLeastVariance = 0x1p-256;

/// Returns the text of a result file.
std::string results_json(const harness::RunResults& run);
/// Returns the text of one element of a result file's `cases`.
std::string case_json(const harness::CaseResult& result);
/// Returns the keys of that element which name the case.
nlohmann::ordered_json case_id_json(const harness::CaseId& id);

std::string comparison_json(const harness::RunComparison& comparison);

std::string gpus_json(std::span<const backends::GpuDescription> gpus);

/// Returns a set as TFHE-rs's flat struct.
std::string parameters_json(const Parameters& set);
/// Returns an object that holds each set under its name.
std::string parameters_json(std::span<const Parameters> sets);

// Each reader throws an InputError that names the file, the field and the cause.
harness::RunResults read_results(const std::filesystem::path& file);
harness::RunResults read_results(const io::Field& document);
Seed read_seed(const io::Field& field);
/// Reads one element of `cases`. `context` supplies the backend and the command if the case lacks
/// them.
harness::CaseResult read_case(const io::Field& object, const harness::RunContext& context);

}  // namespace fhegpu::results
