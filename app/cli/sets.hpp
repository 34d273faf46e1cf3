#pragma once

// Small helpers for the commands that take parameter sets: loading them with their warnings, and
// formatting their values for `params` and `search`.

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "app/io/text.hpp"
#include "app/noise/advice.hpp"
#include "app/params/sets.hpp"

namespace fhegpu::cli {

inline params::LoadedSets with_warnings_logged(params::LoadedSets loaded) {
  for (const std::string& warning : loaded.warnings) spdlog::warn("{}", warning);
  return loaded;
}

/// Loads `--params` values, and logs their warnings.
inline params::LoadedSets load_sets(const std::vector<std::string>& arguments,
                                    const std::string& only = {}) {
  return with_warnings_logged(params::load_parameter_sets(arguments, only));
}

/// Works like load_sets(), but keeps just the set called `only` if that is given. Throws InputError
/// if there is none.
inline params::LoadedSets load_chosen_sets(const std::vector<std::string>& arguments,
                                           const std::string& only) {
  params::LoadedSets loaded = load_sets(arguments, only);
  if (only.empty()) return loaded;
  const std::string first = loaded.sets.front().name;
  std::erase_if(loaded.sets, [&](const Parameters& set) { return set.name != only; });
  if (loaded.sets.empty()) {
    throw InputError(fmt::format("--only {}: no set has that name; the first is {}", only, first));
  }
  return loaded;
}

/// Logs every warning about the set, including those about its security.
inline void warn_about(const Parameters& set) {
  for (const std::string& warning : noise::warnings_about(set)) spdlog::warn("{}", warning);
}

/// Logs only the warnings about the set's failure probability. It is for commands that judge
/// kernels, to which a set's security does not matter.
inline void warn_about_failures(const Parameters& set) {
  for (const std::string& warning : noise::failure_warnings(set)) spdlog::warn("{}", warning);
}

inline std::string size_text(size_t bytes) { return io::bytes_text(static_cast<double>(bytes)); }

inline std::string noise_text(const NoiseDistribution& noise) {
  if (const auto* uniform = std::get_if<TUniform>(&noise)) {
    return fmt::format("TUniform({})", uniform->bound_log2);
  }
  return fmt::format("Gaussian({})", std::get<Gaussian>(noise).deviation);
}

inline std::string decomposition_text(Decomposition decomposition) {
  return fmt::format("{} x {} bits", decomposition.levels, decomposition.base_log);
}

}  // namespace fhegpu::cli
