#pragma once

// A classic TFHE on either torus, under any of the conventions that fhegpu/plugin.h lists. It keeps
// every word in 64 bits, of which a 32-bit torus uses the top half.

#include <string_view>

#include "tests/plugin/tfhe.hpp"

namespace fhegpu::test::conventional {

using plugin::Word;
using plugin::Words;

/// The environment variable whose words, separated by spaces, say how this plugin works.
inline constexpr const char* kHabitsVariable = "FHEGPU_TEST_HABITS";

bool has(std::string_view habit);

// Without a habit, digits are rounded up, and the modulus switch is the plain one.
fhegpu_digits digits_of(std::string_view operation);
fhegpu_switch_rule switch_rule();

Words keyswitch(const fhegpu_parameters& set, const Words& key, const Words& input);
/// A degree for each word.
std::vector<std::uint32_t> switch_modulus(const fhegpu_parameters& set, const Words& input);
/// `key` starts at the first step to take.
Words blind_rotate(const fhegpu_parameters& set, const Word* key, const Words& input,
                   const Words& table);

// Keys in the layouts of fhegpu/plugin.h, from this plugin's own random numbers.
Words generate_keyswitch_key(const fhegpu_parameters& set, const fhegpu_secret_keys& secrets);
Words generate_bootstrap_key(const fhegpu_parameters& set, const fhegpu_secret_keys& secrets);

}  // namespace fhegpu::test::conventional
