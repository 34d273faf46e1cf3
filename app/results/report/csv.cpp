// Writes `report --format csv`. The columns for circuits, detectable variances and speed-ups come
// last, and only if some run has them.

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/io/text.hpp"
#include "app/results/report/contents.hpp"
#include "app/results/report/formats.hpp"

namespace fhegpu::results::report {
namespace {

/// Returns text as a cell, quoted as in RFC 4180. Text that a spreadsheet would take for a formula
/// gets a leading apostrophe.
std::string text_cell(std::string_view text) {
  std::string cell = io::printable(text);
  if (const size_t first = cell.find_first_not_of(' ');
      first != cell.npos && cell.find_first_of("=+-@") == first) {
    cell.insert(cell.begin(), '\'');
  }
  if (cell.find_first_of("\",;") == cell.npos) return cell;
  return '"' + boost::replace_all_copy(cell, "\"", "\"\"") + '"';
}

/// Returns an optional number or flag, of type `Value`, as a cell that is empty without it.
template <class Value>
std::string cell_if(const std::optional<Value>& value) {
  return value ? fmt::to_string(*value) : "";
}

std::string timing_cells(const std::optional<harness::Timing>& timing) {
  if (!timing) return ",,,,,,,";
  const auto& ceiling = timing->ceiling;
  return fmt::format(
      "{:g},{:g},{},{:g},{},{},{}", timing->median_ms, timing->spread, timing->samples_ms.size(),
      timing->per_second(), text_cell(timing->work.unit),
      timing->work.bytes > 0 ? fmt::format("{:g}", timing->bytes_per_second()) : "",
      ceiling ? fmt::format("{},{:g}", backends::resource_name(ceiling->resource), ceiling->share)
              : ",");
}

std::string noise_cells(const std::optional<harness::NoiseResult>& noise) {
  if (!noise) return ",,,";
  return fmt::format("{},{:g},{:g},{:g}", noise->samples, std::log2(noise->variance),
                     std::log2(noise->predicted), std::log2(noise->limit));
}

std::string circuit_cells(const harness::CaseResult& result) {
  const auto size = result.timing ? result.timing->work.circuit : std::nullopt;
  return fmt::format("{},{},{}", cell_if(result.id.bits), cell_if(result.id.bound),
                     size ? fmt::format("{},{}", size->bootstraps, size->rounds) : ",");
}

bool has_a_netlist(const NamedRun& run) {
  return std::ranges::any_of(run.results.cases,
                             [](const harness::CaseResult& c) { return !c.id.netlist.empty(); });
}

bool has_a_circuit(const NamedRun& run) {
  return has_a_netlist(run) ||
         std::ranges::any_of(run.results.cases,
                             [](const harness::CaseResult& c) { return c.id.bits.has_value(); });
}

bool has_several_streams(const NamedRun& run) {
  return std::ranges::any_of(run.results.cases,
                             [](const harness::CaseResult& c) { return c.id.streams.has_value(); });
}

bool has_a_variance(const NamedRun& run) {
  return std::ranges::any_of(run.results.cases,
                             [](const harness::CaseResult& c) { return c.noise.has_value(); });
}

}  // namespace

std::string csv(Runs runs) {
  std::string text =
      "run,device,backend,command,op,params,kind,batch,log_size,element_bytes,in_place,variant,"
      "status,median_ms,spread,samples,per_second,unit,bytes_per_second,ceiling,"
      "ceiling_share,noise_samples,log2_variance,log2_predicted,log2_limit,reason";
  const std::vector<const NamedRun*> timed = timed_runs(runs);
  const bool has_ratios = timed.size() > 1;
  const bool has_circuits = std::ranges::any_of(runs, has_a_circuit);
  if (has_circuits) text += ",bits,bound,bootstraps,rounds";
  const bool has_netlists = std::ranges::any_of(runs, has_a_netlist);
  if (has_netlists) text += ",circuit";
  const bool has_variances = std::ranges::any_of(runs, has_a_variance);
  if (has_variances) text += ",log2_detectable";
  const bool has_streams = std::ranges::any_of(runs, has_several_streams);
  if (has_streams) text += ",streams";
  const bool has_reproducible = std::ranges::any_of(
      runs, [](const NamedRun& run) { return run.results.context.reproducible; });
  if (has_reproducible) text += ",reproducible";
  text += has_ratios ? ",first_run_speedup\r\n" : "\r\n";
  for (const auto& [name, results] : runs) {
    const SpeedUps ratios = has_ratios ? speed_ups(timed[0]->results, results) : SpeedUps{};
    for (const harness::CaseResult& result : results.cases) {
      const harness::CaseId& id = result.id;
      std::vector<std::string> cells{text_cell(name),
                                     text_cell(results.context.device()),
                                     text_cell(result.backend),
                                     harness::command_name(result.purpose),
                                     text_cell(id.op),
                                     text_cell(id.params),
                                     text_cell(id.kind),
                                     fmt::to_string(id.batch),
                                     cell_if(id.log_size),
                                     cell_if(id.element_bytes),
                                     cell_if(id.in_place),
                                     text_cell(result.variant),
                                     harness::status_name(result.status),
                                     timing_cells(result.timing),
                                     noise_cells(result.noise),
                                     text_cell(result.reason)};
      if (has_circuits) cells.push_back(circuit_cells(result));
      if (has_netlists) cells.push_back(text_cell(id.netlist));
      if (has_variances)
        cells.push_back(result.noise ? fmt::format("{:g}", std::log2(result.noise->detectable))
                                     : "");
      if (has_streams) cells.push_back(fmt::to_string(id.streams.value_or(1)));
      if (has_reproducible) cells.push_back(fmt::to_string(result.is_reproducible));
      if (has_ratios) {
        const auto ratio = ratios.find(result.key());
        cells.push_back(ratio == ratios.end() ? "" : fmt::format("{:g}", ratio->second));
      }
      text += fmt::format("{}\r\n", fmt::join(cells, ","));
    }
  }
  return text;
}

}  // namespace fhegpu::results::report
