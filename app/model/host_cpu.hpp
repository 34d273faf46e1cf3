#pragma once

#include <istream>
#include <string>

namespace fhegpu {

/// The name of a CPU of which nothing is known.
inline constexpr std::string_view kUnnamedCpu = "CPU";

struct CpuModel {
  std::string name;
  /// The maker's numbers for the design, such as "family 6, model 143". They tell CPUs apart where
  /// names do not: Arm kernels give no name, and virtual machines give one name to many designs.
  std::string id;
};

/// From text in the format of /proc/cpuinfo.
CpuModel read_cpu_model(std::istream& cpuinfo);

CpuModel host_cpu_model();

}  // namespace fhegpu
