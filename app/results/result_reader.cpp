// The readers of result_file.hpp. They require only the keys that identify and judge a case, so
// that another program can easily write these files.

#include <charconv>
#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "app/harness/statistics.hpp"
#include "app/model/host.hpp"
#include "app/model/seed.hpp"
#include "app/params/struct.hpp"
#include "app/results/result_file.hpp"

namespace fhegpu::results {
namespace {

/// A run has any number of sets and cases, so only memory limits what is read.
constexpr size_t kAnyNumber = std::numeric_limits<size_t>::max();
/// The most bytes that are read from a pipe, which has no size to check against the free memory.
constexpr size_t kMostPipeBytes = size_t{256} << 20;
/// Reading a result file takes up to this many times its size in memory.
constexpr size_t kMemoryPerFileByte = 10;
/// The largest count that a file may state, since a double holds whole numbers exactly up to 2^53.
constexpr std::uint64_t kLargestCount = std::uint64_t{1} << 53;

/// Reads a positive number in a range that is safe to divide by, and to draw on a logarithmic axis.
double positive(const io::Field& field) {
  const double value = field.number();
  if (value < 1e-12 || value > 1e18) field.expected("a number from 1e-12 to 1e18");
  return value;
}

/// Reads a field as a `Value`, which is std::string, bool, double or an integer type.
template <class Value>
Value value_of(const io::Field& field) {
  if constexpr (std::is_same_v<Value, std::string>) {
    return field.text();
  } else if constexpr (std::is_same_v<Value, bool>) {
    return field.boolean();
  } else if constexpr (std::is_same_v<Value, double>) {
    return field.number();
  } else {
    const auto most = std::min<std::uint64_t>(kLargestCount, std::numeric_limits<Value>::max());
    return static_cast<Value>(field.whole_number(0, most));
  }
}

/// Reads the member `key` into `value`, or leaves `value` as it is if the key is absent. `Value` is
/// a type that value_of() reads.
template <class Value>
void read(const io::Field& object, const char* key, Value& value) {
  if (const auto field = object.find(key)) value = value_of<Value>(*field);
}

template <class Value>
void read(const io::Field& object, const char* key, std::optional<Value>& value) {
  if (const auto field = object.find(key)) value = value_of<Value>(*field);
}

std::vector<io::Field> elements(const io::Field& array) {
  if (!array.is_array()) array.expected("an array");
  return array.children(kAnyNumber);
}

void read(const io::Field& object, const char* key, std::vector<std::string>& texts) {
  if (const auto array = object.find(key)) {
    for (const io::Field& element : elements(*array)) texts.push_back(element.text());
  }
}

/// Returns the enumerator whose name, by `name_of`, is the field's text. `Enum` is an enumeration
/// whose values are 0 to `count` - 1.
template <class Enum>
Enum named(const io::Field& field, const char* (*name_of)(Enum), int count = 3) {
  std::vector<const char*> names;
  for (int index = 0; index < count; ++index) {
    names.push_back(name_of(static_cast<Enum>(index)));
    if (field.is(names.back())) return static_cast<Enum>(index);
  }
  field.expected(
      fmt::format("{} or {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back()));
}

backends::GpuDescription read_gpu(const io::Field& object) {
  backends::GpuDescription gpu;
  gpu.name = object["name"].text();
  read(object, "index", gpu.index);
  if (const auto field = object.find("compute_capability")) {
    std::string digits = field->text();
    std::erase(digits, '.');
    std::from_chars(digits.data(), digits.data() + digits.size(), gpu.compute_capability);
  }
  read(object, "multiprocessors", gpu.multiprocessors);
  read(object, "memory_bytes", gpu.memory_bytes);
  read(object, "l2_bytes", gpu.l2_bytes);
  read(object, "shared_bytes_per_block", gpu.shared_bytes_per_block);
  read(object, "clock_mhz", gpu.clock_mhz);
  read(object, "memory_clock_mhz", gpu.memory_clock_mhz);
  read(object, "driver_cuda", gpu.driver);
  read(object, "toolkit_cuda", gpu.toolkit);
  read(object, "planned_for", gpu.planned_for);
  return gpu;
}

harness::RunContext read_context(const io::Field& object) {
  harness::RunContext context{};
  read(object, "command", context.command);
  read(object, "date", context.date);
  read(object, "backend", context.backend);
  if (const auto seed = object.find("seed")) context.seed = read_seed(*seed);
  if (const auto gpu = object.find("gpu")) context.gpu = read_gpu(*gpu);
  if (const auto cpu = object.find("cpu")) {
    read(*cpu, "name", context.cpu.name);
    read(*cpu, "id", context.cpu.id);
    read(*cpu, "threads", context.threads);
  }
  if (const auto build = object.find("build")) {
    read(*build, "version", context.build.version);
    read(*build, "commit", context.build.commit);
    read(*build, "compiler", context.build.compiler);
    read(*build, "cuda", context.build.cuda);
  }
  bool warm = false;
  read(object, "warm_cache", warm);
  context.method.cache = warm ? backends::Cache::kWarm : backends::Cache::kCold;
  read(object, "host_to_host", context.method.host_to_host);
  read(object, "reproducible", context.reproducible);
  read(object, "label", context.label);
  read(object, "plugin_version", context.plugin_version);
  read(object, "plugin_sha256", context.plugin_digest);
  if (const auto declarations = object.find("declarations")) {
    if (!declarations->is_object()) declarations->expected("an object");
    for (const io::Field& member : declarations->children())
      context.declarations[member.key()] = member.number();
  }
  if (object.find("conventions")) read(object, "conventions", context.conventions.emplace());
  read(object, "keys_sha256", context.keys_digest);
  read(object, "sweep_sha256", context.sweep_digest);
  read(object, "shard", context.shard);
  read(object, "unfinished", context.unfinished);
  for (const io::Field& set : object["params"].children()) {
    std::vector<std::string> warnings;
    context.sets.push_back(params::read_struct(set, warnings));
    context.sets.back().name = set.key();
    context.unrecorded_companions.insert(set.key());
  }
  std::vector<std::string> recorded;
  read(object, "companions_recorded", recorded);
  for (const std::string& name : recorded) context.unrecorded_companions.erase(name);
  return context;
}

harness::CaseId read_id(const io::Field& object) {
  harness::CaseId id{.op = object["op"].text(),
                     .batch = object["batch"].whole_number(1, kLargestCount)};
  read(object, "params", id.params);
  read(object, "kind", id.kind);
  read(object, "circuit", id.netlist);
  read(object, "log_size", id.log_size);
  read(object, "element_bytes", id.element_bytes);
  read(object, "in_place", id.in_place);
  read(object, "bits", id.bits);
  read(object, "bound", id.bound);
  read(object, "streams", id.streams);
  return id;
}

harness::Diff read_diff(const io::Field& object) {
  harness::Diff diff{.stage = object["stage"].text(), .summary = object["summary"].text()};
  read(object, "differing", diff.differing);
  read(object, "compared", diff.compared);
  read(object, "patterns", diff.patterns);
  read(object, "likely_cause", diff.likely_cause);
  for (const io::Field& first : object["first"].children()) {
    diff.first.push_back({first["position"].text(), first["expected"].text(), first["got"].text()});
  }
  return diff;
}

harness::NoiseResult read_noise(const io::Field& object, size_t batch) {
  const auto variance = [&](const char* key) {
    const double log2 = object[key].number();
    if (std::abs(log2) > 256) object[key].expected("a number from -256 to 256");
    return std::exp2(log2);
  };
  const double predicted = variance("log2_predicted");
  const auto variance_or_predicted = [&](const char* key) {
    return object.find(key) ? variance(key) : predicted;
  };
  harness::NoiseResult noise{.samples = batch,
                             .variance = variance("log2_variance"),
                             .predicted = predicted,
                             .limit = variance_or_predicted("log2_limit"),
                             .detectable = variance_or_predicted("log2_detectable")};
  if (const auto samples = object.find("noise_samples")) {
    noise.samples = samples->whole_number(1, kLargestCount);
  }
  if (object.find("log2_variance_low")) {
    harness::NoiseStudy study{.variance_low = variance("log2_variance_low"),
                              .variance_high = variance("log2_variance_high"),
                              .floor = variance("log2_floor"),
                              .bias = object["bias"].number()};
    read(object, "log2_p_fail", study.log2_p_fail);
    noise.study = study;
  }
  return noise;
}

harness::Overheads read_overheads(const io::Field& object) {
  harness::Overheads overheads{object["key_setup_ms"].number(), object["first_call_ms"].number()};
  if (const auto upload = object.find("upload_ms")) {
    overheads.transfers = {upload->number(), object["download_ms"].number()};
  }
  read(object, "device_bytes", overheads.device_bytes);
  return overheads;
}

harness::Measurement read_measurement(const io::Field& object) {
  harness::Measurement measurement{.samples_ms = {}, .median_ms = positive(object["median_ms"])};
  for (const io::Field& sample : elements(object["samples_ms"])) {
    measurement.samples_ms.push_back(positive(sample));
  }
  if (measurement.samples_ms.empty())
    object["samples_ms"].fail("empty; expected at least one sample");
  read(object, "throttled_samples", measurement.throttled_samples);
  return measurement;
}

harness::Timing read_timing(const io::Field& object) {
  harness::Timing timing{};
  harness::Measurement shown = read_measurement(object);
  timing.samples_ms = std::move(shown.samples_ms);
  timing.median_ms = shown.median_ms;
  timing.throttled_samples = shown.throttled_samples;
  timing.spread = harness::spread_of(timing.samples_ms);
  read(object, "spread", timing.spread);

  const auto per_run = [&](const io::Field& rate) {
    return positive(rate) * timing.median_ms / 1e3;
  };
  timing.work.items = per_run(object["per_second"]);
  if (const auto bytes = object.find("bytes_per_second")) timing.work.bytes = per_run(*bytes);
  read(object, "unit", timing.work.unit);
  if (const auto rounds = object.find("rounds"))
    timing.work.circuit = {value_of<size_t>(object["bootstraps"]), value_of<size_t>(*rounds)};
  read(object, "scratch_bytes", timing.scratch_bytes);
  if (const auto processes = object.find("processes")) {
    for (const io::Field& process : elements(*processes))
      timing.processes.push_back(read_measurement(process));
  }
  if (const auto ceiling = object.find("ceiling")) {
    timing.ceiling = {
        named((*ceiling)["resource"], backends::resource_name, backends::kResourceCount),
        positive((*ceiling)["per_second"]), positive((*ceiling)["share"])};
  }
  if (object.find("first_call_ms")) timing.overheads = read_overheads(object);
  if (const auto cpu = object.find("cpu_baseline")) {
    timing.cpu = {read_id(*cpu), positive((*cpu)["per_second"])};
  }
  return timing;
}

/// Returns the command that a case belongs to. If the case does not state it, it is inferred from
/// the run's command and from whether the case has a time.
harness::Purpose read_purpose(const io::Field& object, const harness::RunContext& context) {
  if (const auto command = object.find("command")) return named(*command, harness::command_name);
  if (context.command == harness::command_name(harness::Purpose::kNoise))
    return harness::Purpose::kNoise;
  const bool timed = context.command == harness::command_name(harness::Purpose::kBench) ||
                     object.find("median_ms");
  return timed ? harness::Purpose::kBench : harness::Purpose::kVerify;
}

/// Returns the most bytes to read from `file`. Throws InputError if the host's memory cannot hold
/// them.
size_t size_limit(const std::filesystem::path& file) {
  std::error_code has_no_size;
  const size_t bytes = std::filesystem::file_size(file, has_no_size);
  if (has_no_size || bytes <= kMostPipeBytes) return kMostPipeBytes;
  try {
    require_host_bytes(kMemoryPerFileByte * bytes, file.string());
  } catch (const BackendError& error) {
    throw InputError(error.what());
  }
  return bytes;
}

}  // namespace

Seed read_seed(const io::Field& field) {
  const std::string text = field.text();
  try {
    return parse_seed(text);
  } catch (const InputError&) {
    field.expected("up to 128 bits, decimal or 0x");
  }
}

harness::CaseResult read_case(const io::Field& object, const harness::RunContext& context) {
  harness::CaseResult result{.id = read_id(object),
                             .purpose = read_purpose(object, context),
                             .backend = context.backend,
                             .status = named(object["status"], harness::status_name)};
  read(object, "backend", result.backend);
  read(object, "requested_variant", result.requested_variant);
  read(object, "variant", result.variant);
  read(object, "configuration", result.configuration);
  read(object, "reproducible", result.is_reproducible);
  read(object, "reason", result.reason);
  read(object, "notes", result.notes);
  read(object, "replay", result.replay);
  read(object, "error", result.refused);
  if (const auto diff = object.find("diff")) result.diff = read_diff(*diff);
  if (object.find("log2_variance")) result.noise = read_noise(object, result.id.batch);
  if (const auto error = object.find("error_bits")) {
    result.error_bits = {(*error)["rms"].number(), (*error)["largest"].number(),
                         (*error)["bound"].number()};
  }
  if (object.find("median_ms")) result.timing = read_timing(object);
  return result;
}

harness::RunResults read_results(const io::Field& document) {
  if (!document.is_object() || !document.find("format")) {
    document.fail("not a result file; expected an object with format, context and cases");
  }
  if (document["format"].as_whole_number() != unsigned{kResultFormat}) {
    document["format"].expected(fmt::to_string(kResultFormat),
                                "a later format needs a later fhegpu");
  }
  harness::RunResults run{read_context(document["context"])};
  std::set<harness::CaseKey> keys;
  for (const io::Field& object : elements(document["cases"])) {
    const harness::CaseKey key = run.cases.emplace_back(read_case(object, run.context)).key();
    if (!keys.insert(key).second) object.fail("a second result of " + io::excerpt(key.label()));
  }
  return run;
}

harness::RunResults read_results(const std::filesystem::path& file) {
  const nlohmann::ordered_json document = io::read_json_file(file, size_limit(file), kAnyNumber);
  return read_results(io::Field(document, file.string()));
}

}  // namespace fhegpu::results
