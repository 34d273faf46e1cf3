#pragma once

// A parameter set's values as `params` and `search` show them.

#include <fmt/format.h>

#include "app/io/text.hpp"

namespace fhegpu::cli {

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
