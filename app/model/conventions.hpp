#pragma once

// Conventions: the rules in which correct implementations of TFHE differ, such as how a word is cut
// into digits. They change a result's words but not what it decrypts to. A plugin or a folder of
// vectors declares its own, and is then compared with the reference under those. If a comparison
// fails, the checks try the other rules, to tell the user of one that fits.
// docs/reference/arithmetic.md defines each rule.

#include <array>
#include <map>
#include <string_view>
#include <vector>

#include "app/model/keys.hpp"

namespace fhegpu {

/// The conventions that one implementation declares. The defaults are TFHE-rs's.
struct Conventions {
  Digits bootstrap_digits = Digits::kBalanced;
  Digits keyswitch_digits = Digits::kBalanced;
  /// The rule of the modulus switch. If it is empty, the set's own rule applies.
  std::optional<ModulusSwitch> modulus_switch{};
  /// The keyswitch key has a row for each magnitude of a digit, so nothing is multiplied.
  bool row_per_digit = false;
  /// A packing keyswitch decomposes as a keyswitch does, and does not round its words beforehand.
  bool packing_keeps_ties = false;
  Declarations declared{};

  /// Returns the set with these conventions written into it, which is how the reference and the
  /// noise model learn of them. Throws Unsupported if they cannot apply to the set, as when its
  /// keyswitch key would have too many rows.
  [[nodiscard]] Parameters applied_to(Parameters set) const;
};

// The names by which users declare a rule, in the order of its enumerators.
inline constexpr std::array<std::string_view, 4> kDigitsNames{"balanced", "truncated", "rounded-up",
                                                              "unsigned"};
inline constexpr std::array<std::string_view, 5> kModulusSwitchNames{
    "rounded", "centered", "truncated", "compensated", "body-truncated"};

/// Returns each declaration that is not the default, under its name in fhegpu/plugin.h and with the
/// value that it has there.
std::map<std::string, double> by_name(const Declarations& declared);

/// The choices that can be tried without making new keys. The last two are no conventions that
/// could be declared, but the usual mistakes in handing a key to a library.
enum class Convention : std::uint8_t {
  kBootstrapDigits,
  kKeyswitchDigits,
  kModulusSwitch,
  kMonomial,
  kGgswRowOrder,
  kKeyswitchLevelOrder,
};

/// A view of some keys with other choices, and the message that tells the user what to declare or
/// to mend.
struct Alternative {
  SharedKeys keys;
  std::string advice;
  size_t changes = 1;          ///< The number of choices that differ.
  bool reorders_rows = false;  ///< Whether a key's rows are in another order.
};

/// Returns an Alternative for every other combination of these conventions' choices, those with the
/// fewest changes first. They refer to `keys`, which must outlive them.
std::vector<Alternative> alternatives_to(const KeyMaterial& keys,
                                         std::initializer_list<Convention> conventions);

/// Returns a view of `keys`, which must outlive it, that reports `set` as its parameters.
SharedKeys with_parameters(const KeyMaterial& keys, Parameters set);

/// Returns the advice of the first alternative that explains a kernel's outputs, or an empty
/// string. `Matches` is a predicate on SharedKeys: whether the reference gives those outputs under
/// them.
template <class Matches>
std::string matching_alternative(const KeyMaterial& keys, Convention convention, Matches matches) {
  for (const Alternative& other : alternatives_to(keys, {convention})) {
    if (matches(other.keys)) return other.advice;
  }
  return {};
}

}  // namespace fhegpu
