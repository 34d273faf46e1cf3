#include "app/model/host_cpu.hpp"

#include <fstream>
#include <map>
#include <set>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace fhegpu {

CpuModel read_cpu_model(std::istream& cpuinfo) {
  // A key has several values if the CPU has several kinds of core.
  std::map<std::string, std::set<std::string>> values;
  for (std::string line; std::getline(cpuinfo, line);) {
    const size_t colon = line.find(':');
    const size_t value = line.find_first_not_of(": ", colon);
    if (value == std::string::npos) continue;
    const std::string key = line.substr(0, colon);
    values[key.substr(0, key.find_last_not_of(" \t") + 1)].insert(line.substr(value));
  }

  std::vector<std::string> numbers;
  for (const auto& [key, word] : {std::pair{"cpu family", "family"},
                                  {"model", "model"},
                                  {"CPU implementer", "implementer"},
                                  {"CPU part", "part"}}) {
    if (!values.contains(key)) continue;
    numbers.push_back(fmt::format("{} {}", word, fmt::join(values[key], "+")));
  }
  const std::string id = fmt::to_string(fmt::join(numbers, ", "));
  if (values.contains("model name")) return {*values["model name"].begin(), id};
  return {fmt::format("{}{}{}", kUnnamedCpu, id.empty() ? "" : " ", id), id};
}

CpuModel host_cpu_model() {
  std::ifstream cpuinfo("/proc/cpuinfo");
  return read_cpu_model(cpuinfo);
}

}  // namespace fhegpu
