#pragma once

// The arithmetic of the tests' second plugin, libconventional.so. It is a classic TFHE on either
// torus, under any of the conventions that fhegpu/plugin.h lists, which are the rules in which
// correct implementations differ. It keeps every word in 64 bits, of which a 32-bit torus uses the
// top half.

#include <string_view>

#include "tests/plugin/tfhe.hpp"

namespace fhegpu::test::conventional {

using plugin::Word;
using plugin::Words;

/// The environment variable that lists this plugin's habits, separated by spaces. A habit is a
/// convention, a choice of what to declare, or a fault.
inline constexpr const char* kHabitsVariable = "FHEGPU_TEST_HABITS";

bool has(std::string_view habit);
/// Returns the number in a habit of the form "name=number", or zero if there is no such habit.
double value_of(std::string_view name);

// These functions return the conventions that the habits select. Without a habit, digits are
// rounded up, and the modulus switch is the plain one.
fhegpu_digits digits_of(std::string_view operation);
fhegpu_switch_rule switch_rule();

Words keyswitch(const fhegpu_parameters& set, const Words& key, const Words& input);
/// Converts a bootstrap key as the habits say: it is rounded to fewer bits, or its rows are read in
/// another order.
void convert_bootstrap_key(const fhegpu_parameters& set, Words& key);
/// Rounds each word of the LWE to a degree below 2N.
std::vector<std::uint32_t> switch_modulus(const fhegpu_parameters& set, const Words& input);
/// Computes the blind rotation of `table`. `key` points to the GGSW of the first step to take.
Words blind_rotate(const fhegpu_parameters& set, const Word* key, const Words& input,
                   const Words& table);

// These functions make keys in the layouts of fhegpu/plugin.h from this plugin's own random
// numbers, for when it is tested as a black box.
Words generate_keyswitch_key(const fhegpu_parameters& set, const fhegpu_secret_keys& secrets);
Words generate_bootstrap_key(const fhegpu_parameters& set, const fhegpu_secret_keys& secrets);

}  // namespace fhegpu::test::conventional
