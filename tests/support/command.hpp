#pragma once

#include <filesystem>
#include <string>

#include <nlohmann/json.hpp>

namespace fhegpu::test {

struct Outcome {
  int exit_code;
  std::string out;
  std::string err;

  [[nodiscard]] nlohmann::json json() const { return nlohmann::json::parse(out); }
};

/// A product of the build, which lies beside the tests' own executable.
std::filesystem::path built(const std::string& name);

Outcome shell(const std::string& command);

/// Runs the executable as a user would, after `prefix`. Every GPU is hidden, so that the outcome is
/// the same on any machine.
Outcome fhegpu(const std::string& arguments, const std::string& prefix = {});

/// Runs it with the tests' plugin as its backend.
Outcome fhegpu_with_fault(const std::string& fault, const std::string& arguments);

}  // namespace fhegpu::test
