#pragma once

// The names of the ways to run a bootstrap. A Configuration is one way, with nothing left open. A
// Variant is what a caller asks for: as much of a configuration as the caller cares about, with the
// rest left to the planner. Both are written as words between colons:
//
//     exact                        an arithmetic
//     resident                     a kernel, with the FFT
//     exact:staged                 both
//     latency:cluster_blocks=2     a configuration; the settings that it omits have their defaults
//
// Parsing is constexpr, since the built-in tuning rows are read when the library is compiled.

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/bootstrap/settings.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/parameter_set.hpp"

namespace fhegpu::kernels::bootstrap {

/// How polynomials are multiplied: by an FFT in doubles, by such an FFT on limbs of the key that
/// leave no error, or by NTTs. Each reads its own form of the key.
enum class Arithmetic : u8 { kFft, kExact, kInteger };
inline constexpr std::array<std::string_view, 3> kArithmeticNames{"fft", "exact", "integer"};

/// The blind rotation kernels, which docs/internals/kernels.md compares.
enum class Kernel : u8 { kThroughput, kLatency, kFixedShape, kResident, kStaged };
inline constexpr std::array<std::string_view, 5> kKernelNames{"throughput", "latency",
                                                              "fixed-shape", "resident", "staged"};

struct SettingName {
  using Member = u32 Settings::*;

  std::string_view name;
  Member member;
};

/// Every member of Settings, in the order of their declarations.
inline constexpr std::array<SettingName, sizeof(Settings) / sizeof(u32)> kSettingNames{{
    {"cluster_blocks", &Settings::cluster_blocks},
    {"reads_bundles", &Settings::reads_bundles},
    {"ciphertexts", &Settings::ciphertexts},
    {"blocks_per_multiprocessor", &Settings::blocks_per_multiprocessor},
    {"column_radix", &Settings::column_radix},
    {"product_radix", &Settings::product_radix},
    {"thread_ciphertexts", &Settings::thread_ciphertexts},
    {"slice_rows", &Settings::slice_rows},
    {"key_prefetch_depth", &Settings::key_prefetch_depth},
    {"least_threads", &Settings::least_threads},
    {"product_threads", &Settings::product_threads},
    {"reproducible", &Settings::reproducible},
}};

struct Configuration {
  Arithmetic arithmetic = Arithmetic::kFft;
  Kernel kernel = Kernel::kFixedShape;
  Settings settings{};

  bool operator==(const Configuration&) const = default;

  /// Returns the short name that results show: the kernel's for the FFT, and else the arithmetic's.
  [[nodiscard]] const char* name() const;
  /// Returns the text that, as a variant, asks for just this configuration. It starts with name().
  [[nodiscard]] std::string text() const;
};

/// Removes the text up to the first `separator`, or all of it, and returns that part.
constexpr std::string_view take_word(std::string_view& text, char separator) {
  size_t length = 0;
  while (length < text.size() && text[length] != separator) ++length;
  const std::string_view word = text.substr(0, length);
  text.remove_prefix(std::min(length + 1, text.size()));
  return word;
}

/// Reads a decimal number of at most nine digits. Throws InvalidArgument for any other text.
constexpr u32 parse_number(std::string_view digits) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  if (digits.empty() || digits.size() > 9 || !std::ranges::all_of(digits, is_digit)) {
    throw InvalidArgument("variant: \"", digits, "\" is not a number");
  }
  u32 value = 0;
  for (const char digit : digits) value = 10 * value + (digit - '0');
  return value;
}

struct Variant {
  std::optional<Arithmetic> arithmetic;
  std::optional<Kernel> kernel;
  std::optional<Settings> settings;  ///< Only a variant with a kernel has these.
  // These two are the members of fhegpu_plan_options, and no part of a variant's text.
  bool reproducible = false;  ///< Whether outputs must have the same words at every batch size.
  u32 streams = 1;            ///< How many runs like the planned one share the GPU.

  /// Throws InvalidArgument, which names the word that it cannot read.
  static constexpr Variant parse(std::string_view text) {
    Variant variant;
    while (!text.empty()) variant.add(take_word(text, ':'));
    if (variant.kernel && !variant.arithmetic) variant.arithmetic = Arithmetic::kFft;
    return variant;
  }

  [[nodiscard]] constexpr bool allows(Kernel wanted) const {
    return kernel.value_or(wanted) == wanted;
  }

  /// Returns the configuration that has the defaults for all that this variant leaves open.
  [[nodiscard]] constexpr Configuration configuration() const {
    return {arithmetic.value_or(Arithmetic::kFft), kernel.value_or(Kernel::kFixedShape),
            settings.value_or(Settings{})};
  }

 private:
  constexpr void add(std::string_view word) {
    const auto position_in = [&](const auto& names) {
      return static_cast<size_t>(std::ranges::find(names, word) - names.begin());
    };
    if (const size_t i = position_in(kArithmeticNames); i < kArithmeticNames.size()) {
      if (arithmetic || kernel) throw InvalidArgument("variant: \"", word, "\" must come first");
      arithmetic = static_cast<Arithmetic>(i);
      // No other kernel has an NTT.
      if (arithmetic == Arithmetic::kInteger) kernel = Kernel::kFixedShape;
      return;
    }
    if (const size_t i = position_in(kKernelNames); i < kKernelNames.size()) {
      if (settings || !allows(static_cast<Kernel>(i))) {
        throw InvalidArgument("variant: the kernel \"", word,
                              "\" does not go with what is before it");
      }
      kernel = static_cast<Kernel>(i);
      return;
    }
    std::string_view value = word;
    const auto setting =
        std::ranges::find(kSettingNames, take_word(value, '='), &SettingName::name);
    if (setting == kSettingNames.end() || !kernel) {
      throw InvalidArgument(
          "variant: \"", word,
          "\" is not a kernel, nor a setting of a kernel that is named before it");
    }
    Settings changed = settings.value_or(Settings{});
    changed.*setting->member = parse_number(value);
    settings = changed;
  }
};

/// Returns the names with which a variant for a GPU may start, which are those of Configuration.
std::vector<const char*> gpu_variant_names();

/// Returns the variant to plan with: `requested` if that is not null, else "exact" for a set that
/// an FFT's error would harm, else one that leaves all to the planner. Throws NoKernel if
/// `requested` is an inexact FFT that cannot carry the set. fft/precision.hpp has both tests.
Variant safe_variant(const ParameterSet& set, const char* requested);

}  // namespace fhegpu::kernels::bootstrap
