// The writers of result_file.hpp. The readers are in result_reader.cpp.

#include "app/results/result_file.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "app/io/json.hpp"
#include "app/model/seed.hpp"
#include "app/params/json.hpp"

namespace fhegpu::results {
namespace {

using Json = nlohmann::ordered_json;

/// Sets the member `key` only if there is a value. `Value` is any type that converts to JSON.
template <class Value>
void set_if(Json& json, const char* key, const std::optional<Value>& value) {
  if (value) json[key] = *value;
}

/// Rounds to six significant digits, since timers resolve far less than a double prints.
double rounded(double value) { return std::stod(fmt::format("{:.6g}", value)); }

Json json_of(const backends::GpuDescription& gpu) {
  Json json{{"index", gpu.index},
            {"name", gpu.name},
            {"compute_capability", fmt::format("{:.1f}", gpu.compute_capability / 10.0)},
            {"multiprocessors", gpu.multiprocessors},
            {"memory_bytes", gpu.memory_bytes},
            {"l2_bytes", gpu.l2_bytes},
            {"shared_bytes_per_block", gpu.shared_bytes_per_block},
            {"clock_mhz", gpu.clock_mhz},
            {"memory_clock_mhz", gpu.memory_clock_mhz},
            {"driver_cuda", gpu.driver},
            {"toolkit_cuda", gpu.toolkit}};
  if (!gpu.planned_for.empty()) json["planned_for"] = gpu.planned_for;
  return json;
}

Json json_of(std::span<const Parameters> sets) {
  Json json = Json::object();
  for (const Parameters& set : sets) io::append_member(json, set.name) = params::to_json(set);
  return json;
}

Json json_of(const harness::Build& build) {
  return {{"version", build.version},
          {"commit", build.commit},
          {"compiler", build.compiler},
          {"cuda", build.cuda}};
}

Json json_of(const harness::RunContext& context) {
  Json json{{"command", context.command},
            {"date", context.date},
            {"seed", seed_text(context.seed)},
            {"backend", context.backend},
            {"gpu", context.gpu ? json_of(*context.gpu) : Json()},
            {"cpu", {{"name", context.cpu.name}, {"threads", context.threads}}},
            {"build", json_of(context.build)},
            {"warm_cache", context.method.cache == backends::Cache::kWarm},
            {"host_to_host", context.method.host_to_host},
            {"params", json_of(context.sets)}};
  if (!context.cpu.id.empty()) json["cpu"]["id"] = context.cpu.id;
  for (const Parameters& set : context.sets) {
    if (!context.unrecorded_companions.contains(set.name))
      json["companions_recorded"].push_back(set.name);
  }
  if (context.reproducible) json["reproducible"] = true;
  if (!context.label.empty()) json["label"] = context.label;
  if (!context.plugin_version.empty()) json["plugin_version"] = context.plugin_version;
  if (!context.plugin_digest.empty()) json["plugin_sha256"] = context.plugin_digest;
  if (!context.declarations.empty()) json["declarations"] = context.declarations;
  if (context.conventions) json["conventions"] = *context.conventions;
  if (!context.keys_digest.empty()) json["keys_sha256"] = context.keys_digest;
  if (!context.sweep_digest.empty()) json["sweep_sha256"] = context.sweep_digest;
  if (!context.shard.empty()) json["shard"] = context.shard;
  if (context.unfinished > 0) json["unfinished"] = context.unfinished;
  return json;
}

Json json_of(const harness::CaseId& id) {
  Json json{{"op", id.op}, {"params", id.params}, {"batch", id.batch}};
  if (!id.kind.empty()) json["kind"] = id.kind;
  if (!id.netlist.empty()) json["circuit"] = id.netlist;
  set_if(json, "log_size", id.log_size);
  set_if(json, "element_bytes", id.element_bytes);
  set_if(json, "in_place", id.in_place);
  set_if(json, "bits", id.bits);
  set_if(json, "bound", id.bound);
  set_if(json, "streams", id.streams);
  return json;
}

Json json_of(const harness::Diff& diff) {
  Json first = Json::array();
  for (const auto& [position, expected, got] : diff.first) {
    first.push_back({{"position", position}, {"expected", expected}, {"got", got}});
  }
  Json json{{"stage", diff.stage},       {"summary", diff.summary}, {"differing", diff.differing},
            {"compared", diff.compared}, {"first", first},          {"patterns", diff.patterns}};
  if (!diff.likely_cause.empty()) json["likely_cause"] = diff.likely_cause;
  return json;
}

Json json_of(const harness::NoiseResult& noise) {
  // A variance can be exactly zero, and JSON cannot hold its logarithm, which is minus infinity.
  const auto log2 = [](double variance) {
    return rounded(std::log2(std::max(variance, kLeastVariance)));
  };
  Json json{{"noise_samples", noise.samples},
            {"log2_variance", log2(noise.variance)},
            {"log2_predicted", log2(noise.predicted)},
            {"log2_limit", log2(noise.limit)},
            {"log2_detectable", log2(noise.detectable)}};
  if (const auto& study = noise.study) {
    json["log2_variance_low"] = log2(study->variance_low);
    json["log2_variance_high"] = log2(study->variance_high);
    json["log2_floor"] = log2(study->floor);
    json["bias"] = rounded(study->bias);
    set_if(json, "log2_p_fail", study->log2_p_fail);
  }
  return json;
}

Json json_of(const harness::Overheads& overheads) {
  Json json{{"key_setup_ms", rounded(overheads.key_setup_ms)},
            {"first_call_ms", rounded(overheads.first_call_ms)}};
  if (overheads.transfers) {
    json["upload_ms"] = rounded(overheads.transfers->upload_ms);
    json["download_ms"] = rounded(overheads.transfers->download_ms);
  }
  set_if(json, "device_bytes", overheads.device_bytes);
  return json;
}

Json json_of(const harness::Measurement& process) {
  Json json{{"median_ms", rounded(process.median_ms)}};
  if (process.throttled_samples > 0) json["throttled_samples"] = process.throttled_samples;
  for (const double sample : process.samples_ms) json["samples_ms"].push_back(rounded(sample));
  return json;
}

Json json_of(const harness::Timing& timing) {
  Json json{{"median_ms", rounded(timing.median_ms)},
            {"spread", rounded(timing.spread)},
            {"per_second", rounded(timing.per_second())},
            {"unit", timing.work.unit},
            {"scratch_bytes", timing.scratch_bytes}};
  if (timing.throttled_samples > 0) json["throttled_samples"] = timing.throttled_samples;
  if (timing.overheads) json.update(json_of(*timing.overheads));
  if (timing.work.bytes > 0) json["bytes_per_second"] = rounded(timing.bytes_per_second());
  if (const auto& circuit = timing.work.circuit) {
    json["bootstraps"] = circuit->bootstraps;
    json["rounds"] = circuit->rounds;
  }
  if (const auto& ceiling = timing.ceiling) {
    json["ceiling"] = {{"resource", backends::resource_name(ceiling->resource)},
                       {"per_second", rounded(ceiling->per_second)},
                       {"share", rounded(ceiling->share)}};
  }
  if (timing.cpu) {
    json["cpu_speedup"] = rounded(timing.per_second() / timing.cpu->per_second);
    json["cpu_baseline"] = json_of(timing.cpu->id);
    json["cpu_baseline"]["per_second"] = rounded(timing.cpu->per_second);
  }
  for (const double sample : timing.samples_ms) json["samples_ms"].push_back(rounded(sample));
  for (const harness::Measurement& process : timing.processes)
    json["processes"].push_back(json_of(process));
  return json;
}

Json json_of(const harness::CaseResult& result) {
  Json json = json_of(result.id);
  json["command"] = harness::command_name(result.purpose);
  json["backend"] = result.backend;
  if (!result.requested_variant.empty()) json["requested_variant"] = result.requested_variant;
  json["variant"] = result.variant;
  if (!result.configuration.empty()) json["configuration"] = result.configuration;
  if (result.is_reproducible) json["reproducible"] = true;
  json["status"] = harness::status_name(result.status);
  if (result.status != harness::Status::kPass) json["reason"] = result.reason;
  if (result.refused) json["error"] = true;
  if (!result.notes.empty()) json["notes"] = result.notes;
  if (result.diff) json["diff"] = json_of(*result.diff);
  if (!result.replay.empty()) json["replay"] = result.replay;
  if (result.noise) json.update(json_of(*result.noise));
  if (const auto& error = result.error_bits) {
    json["error_bits"] = {
        {"rms", error->rms}, {"largest", error->largest}, {"bound", error->bound}};
  }
  if (result.timing) json.update(json_of(*result.timing));
  return json;
}

}  // namespace

std::string results_json(const harness::RunResults& run) {
  Json json{{"format", kResultFormat}, {"context", json_of(run.context)}, {"cases", Json::array()}};
  for (const harness::CaseResult& result : run.cases) json["cases"].push_back(json_of(result));
  return io::json_text(json);
}

std::string case_json(const harness::CaseResult& result) { return io::json_text(json_of(result)); }

Json case_id_json(const harness::CaseId& id) { return json_of(id); }

std::string comparison_json(const harness::RunComparison& comparison) {
  Json json{{"format", kResultFormat},
            {"threshold", comparison.rules.threshold},
            {"passed", comparison.passed()}};
  set_if(json, "memory_threshold", comparison.rules.memory_threshold);
  if (const size_t unfinished = comparison.current.context.unfinished; unfinished > 0) {
    json["unfinished"] = unfinished;
  }
  json["not_gated"] = comparison.not_gated();
  if (!comparison.remarks.empty()) json["remarks"] = comparison.remarks;
  json["cases"] = Json::array();
  for (const harness::Finding& finding : comparison.findings) {
    Json& entry = json["cases"].emplace_back(json_of(finding.key.id));
    entry["command"] = harness::command_name(finding.key.purpose);
    if (!finding.key.requested_variant.empty())
      entry["requested_variant"] = finding.key.requested_variant;
    entry["verdict"] = harness::verdict_name(finding.verdict);
    if (!finding.remarks.empty()) entry["reason"] = finding.reason();
    set_if(entry, "time_ratio", finding.time_ratio());
    if (const auto change = finding.change(); change && finding.time_ratio()) {
      entry["time_ratio_low"] = change->interval.low;
      entry["time_ratio_high"] = change->interval.high;
    }
  }
  return io::json_text(json);
}

std::string gpus_json(std::span<const backends::GpuDescription> gpus) {
  Json json = Json::array();
  for (const backends::GpuDescription& gpu : gpus) json.push_back(json_of(gpu));
  return io::json_text(json);
}

std::string parameters_json(const Parameters& set) { return io::json_text(params::to_json(set)); }

std::string parameters_json(std::span<const Parameters> sets) {
  return io::json_text(json_of(sets));
}

}  // namespace fhegpu::results
