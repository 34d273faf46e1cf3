#pragma once

// The results of a whole run with the context in which it was made, and the rules for when two runs
// can be compared or merged. Each `why_` function returns the obstacle as text for the user, or
// nothing if there is none.
//
// A set's "companions" are the parameters for compression, squashing or the drift technique that go
// with it.

#include <map>
#include <set>
#include <string_view>

#include "app/backends/backend.hpp"
#include "app/harness/result.hpp"
#include "app/model/host.hpp"
#include "app/model/parameters.hpp"

namespace fhegpu::harness {

/// Returns the part of a set's companions that decides the results and the time of the operation
/// `op`. Two results of that operation are comparable if this part is equal, whatever else their
/// sets bring.
inline Companions companions_used_by(std::string_view op, const Companions& all) {
  if (op == "keyswitch" || op == "keybundle" || op == "keygen") return {};
  if (op == "poly-product" || op == "external-product" || op == "blind-rotate") return {};
  if (op == "compress") return {.packing = all.packing};
  if (op == "decompress") return {.packing = all.packing, .decompression = all.decompression};
  if (op == "squash") return {.squashing = all.squashing};
  if (op == "squash-compress")
    return {.squashing = all.squashing, .squashed_packing = all.squashed_packing};
  // Every other operation on a set's keys switches the modulus for a bootstrap.
  return {.drift = all.drift};
}

/// Whether the set has any companion that the operation `op` uses.
inline bool uses_companions(std::string_view op, const Companions& all) {
  return companions_used_by(op, all) != Companions{};
}

/// Which build of fhegpu made a run.
struct Build {
  std::string version;
  std::string commit;  ///< Empty if the source was no git checkout.
  std::string compiler;
  std::string cuda;  ///< Empty without the CUDA Toolkit.

  bool operator==(const Build&) const = default;
};

/// Returns the running executable's build. It is defined in a source file that CMake writes.
const Build& this_build();

/// Where and how a run was made.
struct RunContext {
  std::string command;
  std::string date;  ///< UTC, ISO 8601.
  std::string backend;
  std::optional<backends::GpuDescription> gpu;
  CpuModel cpu;
  size_t threads;
  Seed seed;
  Build build;
  std::vector<Parameters> sets;
  /// The names of the sets that came from a result file which does not record their companions.
  /// Such a set may have had any companions, whereas another set has exactly those in `sets`.
  std::set<std::string> unrecorded_companions{};
  std::string label{};  ///< The text of `--label`.
  std::string plugin_digest{};
  std::string plugin_version{};
  std::string keys_digest{};  ///< A digest of the files of `--keys`; empty for keys from the seed.
  backends::TimingMethod method{};
  bool reproducible = false;   ///< Whether `--reproducible` was given.
  std::string shard{};         ///< Such as "2/4", if the run is a part of a sweep.
  std::string sweep_digest{};  ///< A digest of the cases of all parts of that sweep.
  size_t unfinished = 0;       ///< Cases that were still to run.
  /// A plugin's declarations that are not the default, by their names in fhegpu/plugin.h.
  std::map<std::string, double> declarations{};
  /// A plugin's conventions that widen a tolerance, such as "bootstrap_digits=truncated". There is
  /// no list for another backend, or if a result file does not record it.
  std::optional<std::vector<std::string>> conventions{};

  /// Returns the context of a run that starts now on this machine.
  static RunContext now(std::string command, const backends::Backend& backend, Seed seed,
                        std::vector<Parameters> sets);

  /// Names the model of the GPU or else of the CPU, in as much detail as decides a speed.
  [[nodiscard]] std::string device() const;
  /// Lists the declarations and the conventions for people. It is empty if there are none.
  [[nodiscard]] std::string judged_under() const;
  /// Says what was measured, for people: the label, the backend with its version, the device and
  /// the commit of fhegpu.
  [[nodiscard]] std::string identity() const;
};

/// What a result file holds.
struct RunResults {
  RunContext context;
  std::vector<CaseResult> cases{};
};

/// Two runs' times are comparable only if their devices, their ways of timing, their
/// declarations and their sets of equal names agree. Two runs of one plugin must also agree in its
/// conventions.
std::optional<std::string> why_not_comparable(const RunContext& a, const RunContext& b);

/// Whole runs must also agree in the companions that their common cases use.
std::optional<std::string> why_not_comparable(const RunResults& a, const RunResults& b);

/// Lists what differs between two comparable runs and could explain a change: the driver, the
/// toolkit, the clocks, the compiler, and companions that one of the runs did not record.
std::vector<std::string> remarks_on(const RunResults& baseline, const RunResults& current);

bool have_the_same_keys(const RunContext& a, const RunContext& b);

/// Two runs can be parts of one only if they are comparable, and also agree in their backend,
/// label, keys, seed, build and `--reproducible`.
std::optional<std::string> why_not_one_run(const RunContext& a, const RunContext& b);

/// Objects if one of `cases` uses a companion that has other values in each of two runs, and so
/// means something else in each. Companions that a run did not record are not compared.
std::optional<std::string> why_other_companions(std::span<const CaseResult> cases,
                                                const RunContext& a, const RunContext& b);

/// Returns the text that reports that `name` means another set in each of two runs.
std::string sets_differ(const std::string& name);

/// Returns the names of the sets that both runs have, with other values apart from their
/// companions.
std::set<std::string> differing_sets(const RunContext& a, const RunContext& b);

/// Adds the sets that `context` lacks.
void add_sets(RunContext& context, std::span<const Parameters> sets);

}  // namespace fhegpu::harness
