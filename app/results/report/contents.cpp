#include "app/results/report/contents.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "app/harness/result_text.hpp"
#include "app/model/seed.hpp"
#include "app/results/result_file.hpp"

namespace fhegpu::results::report {

std::vector<const NamedRun*> timed_runs(Runs runs) {
  const auto is_timed = [](const harness::CaseResult& result) { return result.timing.has_value(); };
  std::vector<const NamedRun*> timed;
  for (const NamedRun& run : runs) {
    if (std::ranges::any_of(run.results.cases, is_timed)) timed.push_back(&run);
  }
  return timed;
}

SpeedUps speed_ups(const harness::RunResults& run, const harness::RunResults& other) {
  const std::set<std::string> differing = harness::differing_sets(run.context, other.context);
  std::map<harness::CaseKey, double> medians;
  for (const harness::CaseResult& result : run.cases) {
    if (result.timing && !differing.contains(result.id.params) &&
        !harness::why_other_companions({&result, 1}, run.context, other.context)) {
      medians.emplace(result.key(), result.timing->median_ms);
    }
  }
  SpeedUps ratios;
  for (const harness::CaseResult& result : other.cases) {
    const auto median = medians.find(result.key());
    if (result.timing && median != medians.end()) {
      ratios.emplace(result.key(), result.timing->median_ms / median->second);
    }
  }
  return ratios;
}

namespace {

std::string subject_of(const harness::CaseResult& result) {
  return result.requested_variant.empty() ? result.id.subject()
                                          : result.id.subject() + " " + result.requested_variant;
}

std::vector<Column> case_columns() { return {{"op"}, {"case"}, {"batch", true}}; }

std::vector<std::string> case_cells(const harness::CaseResult& result) {
  return {result.id.op, subject_of(result), std::to_string(result.id.batch)};
}

/// Returns a table with a row for each case, which starts with the case and, if there are several
/// runs, its run's name. `CellsOf` is a function from a CaseResult to the cells of `columns`; it
/// returns none to leave the case out.
template <class CellsOf>
Table case_table(Runs runs, std::string title, std::initializer_list<Column> columns,
                 CellsOf cells_of) {
  Table table{std::move(title), case_columns()};
  if (runs.size() > 1) table.columns.push_back({"run"});
  table.columns.insert(table.columns.end(), columns);
  for (const auto& [name, results] : runs) {
    for (const harness::CaseResult& result : results.cases) {
      const std::vector<std::string> cells = cells_of(result);
      if (cells.empty()) continue;
      auto& row = table.rows.emplace_back(case_cells(result));
      if (runs.size() > 1) row.push_back(name);
      row.insert(row.end(), cells.begin(), cells.end());
    }
  }
  return table;
}

std::string timing_text(const harness::RunContext& context) {
  if (!context.gpu) return "host clock";
  return fmt::format("CUDA events, {} L2, {}",
                     context.method.cache == backends::Cache::kWarm ? "warm" : "cold",
                     context.method.host_to_host ? "host to host" : "data on the device");
}

/// Returns the element of `elements` that belongs to `key`, and appends `fresh` if the key is new.
/// `places` maps each `Key` to the index of its `Element`, so the elements keep the order of their
/// first use and lookup stays quick.
template <class Key, class Element>
Element& element_for(const Key& key, std::map<Key, size_t>& places, std::vector<Element>& elements,
                     Element fresh) {
  const auto [place, is_new] = places.try_emplace(key, elements.size());
  if (is_new) elements.push_back(std::move(fresh));
  return elements[place->second];
}

}  // namespace

Table runs_table(Runs runs) {
  Table table{"Runs",
              {{"run"}, {"cases"}, {"device"}, {"timed by"}, {"date"}, {"fhegpu"}, {"seed"}}};
  for (const auto& [name, results] : runs) {
    const harness::RunContext& context = results.context;
    table.rows.push_back(
        {name, harness::tally_text(results), context.device(), timing_text(context), context.date,
         context.build.version + " " + context.build.commit, seed_text(context.seed)});
  }
  for (const auto& [title, member] : {std::pair{"label", &harness::RunContext::label},
                                      {"plugin's version", &harness::RunContext::plugin_version}}) {
    const auto is_empty = [text = member](const NamedRun& run) {
      return (run.results.context.*text).empty();
    };
    if (std::ranges::all_of(runs, is_empty)) continue;
    table.columns.push_back({title});
    for (size_t i = 0; i < runs.size(); ++i)
      table.rows[i].push_back(runs[i].results.context.*member);
  }
  if (std::ranges::any_of(runs,
                          [](const NamedRun& run) { return run.results.context.reproducible; })) {
    table.columns.push_back({"--reproducible"});
    for (size_t i = 0; i < runs.size(); ++i)
      table.rows[i].emplace_back(runs[i].results.context.reproducible ? "yes" : "no");
  }
  return table;
}

Table speed_table(Runs runs) {
  Table table{"Speed", case_columns()};
  std::map<harness::CaseKey, size_t> places;
  const std::vector<const NamedRun*> timed = timed_runs(runs);
  const bool has_room = timed.size() == 1;
  for (const NamedRun* run : timed) {
    const auto& [name, results] = *run;
    const std::string lead = runs.size() > 1 ? name + " " : "";
    const size_t first = table.columns.size();
    table.columns.insert(table.columns.end(),
                         {{lead + "latency", true}, {lead + "throughput", true}});
    if (has_room) {
      table.columns.insert(table.columns.end(),
                           {{"of peak", true}, {"spread", true}, {"samples", true}});
    }
    for (const harness::CaseResult& result : results.cases) {
      if (!result.timing) continue;
      const harness::Timing& timing = *result.timing;
      auto& row = element_for(result.key(), places, table.rows, case_cells(result));
      row.resize(first);
      row.insert(row.end(),
                 {io::duration_text(timing.median_ms), harness::throughput_text(timing),
                  harness::ceiling_text(timing), fmt::format("{:.1f}%", 100 * timing.spread),
                  std::to_string(timing.samples_ms.size())});
      row.resize(table.columns.size());
    }
  }
  for (auto& row : table.rows) row.resize(table.columns.size());

  for (size_t i = 1; i < timed.size(); ++i) {
    table.columns.push_back(
        {fmt::format("{} speed-up over {}", timed[0]->name, timed[i]->name), true});
    for (auto& row : table.rows) row.emplace_back();
    for (const auto& [key, ratio] : speed_ups(timed[0]->results, timed[i]->results)) {
      table.rows[places.at(key)].back() = io::ratio_text(ratio);
    }
  }
  return table;
}

Table noise_table(Runs runs) {
  return case_table(
      runs, "Noise, as log2 of the variance",
      {{"measured", true},
       {"99% interval", true},
       {"predicted", true},
       {"fails above", true},
       {"log2 failure probability", true}},
      [](const harness::CaseResult& result) -> std::vector<std::string> {
        if (!result.noise || result.noise->samples < harness::kFewestNoiseSamplesShown) return {};
        const harness::NoiseResult& noise = *result.noise;
        const auto& study = noise.study;
        const bool is_zero = is_zero_variance(noise.variance);
        return {is_zero ? "no noise" : io::log2_text(noise.variance),
                study && !is_zero ? io::log2_text(study->variance_low) + " to " +
                                        io::log2_text(study->variance_high)
                                  : "",
                io::log2_text(noise.predicted), io::log2_text(noise.detectable),
                study && study->log2_p_fail ? fmt::format("{:.1f}", *study->log2_p_fail) : ""};
      });
}

Table skipped_table(Runs runs) {
  return case_table(runs, "Skipped", {{"reason"}}, [](const harness::CaseResult& result) {
    return std::vector<std::string>(result.status == harness::Status::kSkipped ? 1 : 0,
                                    result.reason);
  });
}

Table errors_table(Runs runs) {
  return case_table(runs, "Errors", {{"reason"}}, [](const harness::CaseResult& result) {
    return std::vector<std::string>(result.refused ? 1 : 0, result.reason);
  });
}

bool is_zero_variance(double variance) { return variance <= kLeastVariance; }

std::vector<Failure> failures(Runs runs) {
  std::vector<Failure> found;
  for (const auto& [name, results] : runs) {
    for (const harness::CaseResult& result : results.cases) {
      if (result.status != harness::Status::kFail) continue;
      found.push_back({fmt::format("{}, on {}", result.key().label(), name),
                       io::printable(result.reason) + "\n" + harness::failure_details(result)});
    }
  }
  return found;
}

std::vector<Chart> speed_charts(Runs runs, Quantity quantity) {
  const bool latency = quantity == Quantity::kLatency;
  std::vector<Chart> charts;
  std::map<std::string, size_t> chart_places;
  std::map<std::string, std::map<std::string, size_t>> series_places;
  for (const auto& [name, results] : runs) {
    for (const harness::CaseResult& result : results.cases) {
      if (!result.timing) continue;
      const std::string& op = result.id.op;
      Chart& chart = element_for(op, chart_places, charts,
                                 {.title = op + (latency ? ": latency" : ": throughput"),
                                  .y_text = latency ? io::duration_text : io::rate_text});
      const std::string line = subject_of(result) + (runs.size() > 1 ? ", " + name : "");
      element_for(line, series_places[op], chart.series, {line})
          .points.emplace(result.id.batch,
                          latency ? result.timing->median_ms : result.timing->per_second());
    }
  }
  std::erase_if(charts, [](const Chart& chart) {
    return std::ranges::all_of(chart.series, [](const Series& s) { return s.points.size() < 2; });
  });
  return charts;
}

}  // namespace fhegpu::results::report
