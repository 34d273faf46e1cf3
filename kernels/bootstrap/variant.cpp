#include "kernels/bootstrap/variant.hpp"

#include "kernels/fft/precision.hpp"

namespace fhegpu::kernels::bootstrap {

const char* Configuration::name() const {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the names are string literals.
  return (arithmetic == Arithmetic::kFft ? kKernelNames[static_cast<size_t>(kernel)]
                                         : kArithmeticNames[static_cast<size_t>(arithmetic)])
      .data();
}

std::string Configuration::text() const {
  std::string words = name();
  if (arithmetic == Arithmetic::kExact) {
    words.append(":").append(kKernelNames[static_cast<size_t>(kernel)]);
  }
  for (const auto& [setting, member] : kSettingNames) {
    // These two kernels state their one setting even if it has its default. Without it, the text
    // would leave the choice to the planner.
    const bool is_only_setting =
        (kernel == Kernel::kLatency && member == &Settings::cluster_blocks) ||
        (kernel == Kernel::kResident && member == &Settings::reads_bundles);
    if (is_only_setting || settings.*member != Settings{}.*member) {
      words.append(":").append(setting).append("=").append(std::to_string(settings.*member));
    }
  }
  return words;
}

std::vector<const char*> gpu_variant_names() {
  std::vector<const char*> names;
  names.reserve(kKernelNames.size() + 2);
  for (size_t kernel = 0; kernel < kKernelNames.size(); ++kernel) {
    names.push_back(Configuration{.kernel = static_cast<Kernel>(kernel)}.name());
  }
  for (const Arithmetic arithmetic : {Arithmetic::kExact, Arithmetic::kInteger}) {
    names.push_back(Configuration{.arithmetic = arithmetic}.name());
  }
  return names;
}

Variant safe_variant(const ParameterSet& set, const char* requested) {
  if (requested == nullptr) return Variant::parse(fft::is_harmless(set) ? "" : "exact");
  const Variant variant = Variant::parse(requested);
  if (variant.arithmetic != Arithmetic::kFft || fft::can_carry(set)) return variant;
  throw NoKernel("an FFT in doubles cannot carry this set's digits of ", set.bootstrap.pbs.base_log,
                 " bits; use the variant exact");
}

}  // namespace fhegpu::kernels::bootstrap
