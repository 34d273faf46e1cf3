// A plugin may be built for an older version of the interface, or be wrong, so load() copies only
// the members that its version has, and checks every enumerator before it is used.

#include "app/backends/plugin/loading.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <filesystem>

#include <dlfcn.h>
#include <fmt/format.h>

#include "app/backends/job.hpp"
#include "app/backends/library_terms.hpp"
#include "app/backends/plugin/python.hpp"
#include "app/model/error.hpp"
#include "app/model/seed.hpp"
#include "app/noise/formulas.hpp"

namespace fhegpu::backends::plugin {

namespace {

/// The size of fhegpu_plugin in each version of the interface, from 1 on.
constexpr std::array<size_t, FHEGPU_PLUGIN_VERSION> kPluginBytes{
    offsetof(fhegpu_plugin, general_indices), offsetof(fhegpu_plugin, torus),
    offsetof(fhegpu_plugin, version_string), sizeof(fhegpu_plugin)};

/// Returns what is wrong with the plugin's declarations, or null if nothing is.
const char* fault_in_declarations(const fhegpu_plugin& plugin) {
  const bool black_box = plugin.generate_keys != nullptr;
  if (plugin.precision_bits > kWordBits) return "its precision_bits is above 64";
  if (plugin.precision_bits != 0 && plugin.product == FHEGPU_EXACT_PRODUCT && !black_box)
    return "it declares precision_bits, so its product must be FHEGPU_FFT_PRODUCT";
  if (!std::isfinite(plugin.noise_factor) || plugin.noise_factor < 0)
    return "its noise_factor is negative or not finite";
  if (plugin.small_lwe_bits != 0 && (plugin.small_lwe_bits < 8 || plugin.small_lwe_bits > 32))
    return "its small_lwe_bits is not from 8 to 32";
  const bool has_blocks = plugin.small_secret_block > 1;
  const bool is_ternary = plugin.small_secret == FHEGPU_SECRET_TERNARY;
  if (has_blocks && is_ternary) return "its small_secret_block is for a binary small_secret";
  if ((has_blocks || is_ternary || plugin.large_secret == FHEGPU_SECRET_TERNARY) && !black_box)
    return "its secret keys are ternary or block-binary, so it must set generate_keys";
  if (plugin.shared_secret != 0 && !black_box)
    return "it declares shared_secret, so it must set generate_keys";
  return nullptr;
}

BackendError refusal_of(const std::string& path, std::string_view cause) {
  return BackendError(fmt::format("plugin {}: {}", path, cause));
}

const fhegpu_plugin* load_shared_library(const std::string& path) {
  // The path is made absolute, since dlopen would search the system's folders for a bare name. The
  // library is never closed, since the plugin's threads and exit handlers may outlive its state.
  void* const library = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw refusal_of(path, fmt::format("cannot be loaded: {}", dlerror()));
  const auto get =
      reinterpret_cast<decltype(&fhegpu_get_plugin)>(dlsym(library, "fhegpu_get_plugin"));
  if (get == nullptr)
    throw refusal_of(path, "it defines no fhegpu_get_plugin(); see fhegpu/plugin.h");

  // A plugin may answer only to the version that it was built with.
  for (std::uint32_t version = FHEGPU_PLUGIN_VERSION; version > 0; --version) {
    if (const fhegpu_plugin* const described = get(version)) return described;
  }
  throw refusal_of(path, "fhegpu_get_plugin() returned null");
}

}  // namespace

fhegpu_plugin load(const std::string& path) {
  const auto refusal = [&](std::string_view cause) { return refusal_of(path, cause); };
  const fhegpu_plugin* const described =
      path.ends_with(".py") ? load_python_file(path) : load_shared_library(path);
  if (described->version == 0 || described->version > FHEGPU_PLUGIN_VERSION) {
    throw refusal(fmt::format("it is for version {} of the interface; this fhegpu has 1 to {}",
                              described->version, FHEGPU_PLUGIN_VERSION));
  }
  fhegpu_plugin plugin{};
  std::memcpy(&plugin, described, kPluginBytes.at(described->version - 1));

  if (plugin.name == nullptr || *plugin.name == '\0') throw refusal("its name is not set");
  const auto require_at_most = [&](const char* member, const auto& choice, std::uint32_t last) {
    if (std::bit_cast<std::uint32_t>(choice) > last)
      throw refusal(fmt::format("its {} is none of the values in fhegpu/plugin.h", member));
  };
  require_at_most("memory", plugin.memory, FHEGPU_CUDA_MEMORY);
  require_at_most("product", plugin.product, FHEGPU_EXACT_PRODUCT);
  require_at_most("group_order", plugin.group_order, FHEGPU_GROUPS_IN_OTHER_ORDER);
  require_at_most("general_indices", plugin.general_indices, 1);
  require_at_most("torus", plugin.torus, FHEGPU_TORUS_32_AND_64);
  require_at_most("bootstrap_digits", plugin.bootstrap_digits, FHEGPU_DIGITS_UNSIGNED);
  require_at_most("keyswitch_digits", plugin.keyswitch_digits, FHEGPU_DIGITS_UNSIGNED);
  require_at_most("modulus_switch_rule", plugin.modulus_switch_rule, FHEGPU_SWITCH_BODY_TRUNCATED);
  require_at_most("row_per_digit", plugin.row_per_digit, 1);
  require_at_most("packing_keeps_ties", plugin.packing_keeps_ties, 1);
  require_at_most("reproducible", plugin.reproducible, 1);
  require_at_most("plain_tables", plugin.plain_tables, 1);
  require_at_most("constant_tables", plugin.constant_tables, 1);
  require_at_most("gate_tables", plugin.gate_tables, 1);
  require_at_most("shared_secret", plugin.shared_secret, 1);
  require_at_most("monomial_after_product", plugin.monomial_after_product, 1);
  require_at_most("small_secret", plugin.small_secret, FHEGPU_SECRET_TERNARY);
  require_at_most("large_secret", plugin.large_secret, FHEGPU_SECRET_TERNARY);
  if (const char* const fault = fault_in_declarations(plugin)) throw refusal(fault);
  return plugin;
}

Conventions conventions_of(const fhegpu_plugin& plugin) {
  // The enumerators of fhegpu/plugin.h have the order of the executable's, so casts convert them.
  static_assert(static_cast<Digits>(FHEGPU_DIGITS_UNSIGNED) == Digits::kUnsigned);
  static_assert(static_cast<ModulusSwitch>(FHEGPU_SWITCH_BODY_TRUNCATED - FHEGPU_SWITCH_ROUNDED) ==
                ModulusSwitch::kBodyTruncated);
  Conventions conventions{.bootstrap_digits = static_cast<Digits>(plugin.bootstrap_digits),
                          .keyswitch_digits = static_cast<Digits>(plugin.keyswitch_digits),
                          .row_per_digit = plugin.row_per_digit != 0,
                          .packing_keeps_ties = plugin.packing_keeps_ties != 0};
  // Each narrower kind of table is also one of the wider kinds.
  const bool constant_tables = plugin.constant_tables != 0 || plugin.gate_tables != 0;
  conventions.declared = {.plain_tables = plugin.plain_tables != 0 || constant_tables,
                          .constant_tables = constant_tables,
                          .gate_tables = plugin.gate_tables != 0,
                          .monomial_after_product = plugin.monomial_after_product != 0,
                          .precision_bits = static_cast<int>(plugin.precision_bits),
                          .noise_factor = plugin.noise_factor == 0 ? 1 : plugin.noise_factor,
                          .small_lwe_bits = static_cast<int>(plugin.small_lwe_bits),
                          .ternary_small_key = plugin.small_secret == FHEGPU_SECRET_TERNARY,
                          .ternary_large_key = plugin.large_secret == FHEGPU_SECRET_TERNARY,
                          .small_key_block = std::max(1U, plugin.small_secret_block),
                          .shared_secret = plugin.shared_secret != 0};
  if (plugin.modulus_switch_rule != FHEGPU_SWITCH_AS_IN_SET) {
    conventions.modulus_switch =
        static_cast<ModulusSwitch>(plugin.modulus_switch_rule - FHEGPU_SWITCH_ROUNDED);
  }
  return conventions;
}

GroupOrder group_order_of(const fhegpu_plugin& plugin) {
  if (plugin.group_order == FHEGPU_GROUPS_FORWARD) return GroupOrder::kForward;
  return plugin.group_order == FHEGPU_GROUPS_BACKWARD ? GroupOrder::kBackward : GroupOrder::kOther;
}

std::string variant_of_product(const fhegpu_plugin& plugin) {
  return std::string(plugin.product == FHEGPU_EXACT_PRODUCT ? kExactVariant : kFftVariant);
}

void check(fhegpu_status status, std::string_view function) {
  if (status.code == FHEGPU_OK) return;
  const bool declined = status.code == FHEGPU_UNSUPPORTED;
  std::string text = fmt::format("the plugin's {} {}", function, declined ? "declined" : "failed");
  if (status.message != nullptr) text += fmt::format(": {}", status.message);
  if (declined) throw Unsupported(text);
  throw BackendError(text);
}

std::string why_declined(const fhegpu_plugin& plugin, const Parameters& set) {
  if (plugin.accepts == nullptr) return {};
  const fhegpu_parameters parameters = parameters_of(set);
  const fhegpu_status status = plugin.accepts(&parameters);
  if (status.code == FHEGPU_UNSUPPORTED) {
    return "the plugin declined the set" +
           (status.message != nullptr ? fmt::format(": {}", status.message) : "");
  }
  check(status, "accepts");
  return {};
}

fhegpu_parameters parameters_of(const Parameters& set) {
  return {.lwe_dimension = to_u32(set.lwe_dimension),
          .glwe_dimension = to_u32(set.glwe_dimension),
          .polynomial_size = to_u32(set.polynomial_size),
          .pbs_base_log = to_u32(set.pbs.base_log),
          .pbs_levels = to_u32(set.pbs.levels),
          .keyswitch_base_log = to_u32(set.keyswitch.base_log),
          .keyswitch_levels = to_u32(set.keyswitch.levels),
          .grouping_factor = to_u32(set.grouping_factor),
          .centered_modulus_switch = to_u32(set.modulus_switch == ModulusSwitch::kCentered),
          .small_modulus_bits = to_u32(set.small_modulus_bits()),
          .message_modulus = to_u32(set.message_modulus),
          .carry_modulus = to_u32(set.carry_modulus),
          .torus_bits = to_u32(set.torus_bits),
          .lwe_noise_deviation =
              std::sqrt(noise::noise_variance(set.lwe_noise, set.small_modulus_bits())),
          .glwe_noise_deviation = std::sqrt(noise::noise_variance(set.glwe_noise, set.torus_bits)),
          .drift = {},
          .packing = {}};
}

KeyToLoad KeyToLoad::for_keyswitch(const SharedKeys& keys) {
  return {&fhegpu_plugin::load_keyswitch_key, "load_keyswitch_key", keys,
          parameters_of(keys->parameters()),
          [keys] { return keyswitch_key_words(*keys, 0, keys->parameters().large_dimension()); }};
}

KeyToLoad KeyToLoad::for_bootstrap(const SharedKeys& keys) {
  return {&fhegpu_plugin::load_bootstrap_key, "load_bootstrap_key", keys,
          parameters_of(keys->parameters()),
          [keys] { return bootstrap_key_words(*keys, 0, keys->parameters().ggsw_count()); }};
}

KeyToLoad KeyToLoad::for_ggsw(const SharedKeys& keys) {
  return {&fhegpu_plugin::load_ggsw, "load_ggsw", keys, parameters_of(keys->parameters()),
          [keys] { return bootstrap_key_words(*keys, 0, 1); }};
}

KeyToLoad KeyToLoad::for_drift(const std::shared_ptr<const DriftKey>& key) {
  fhegpu_parameters parameters = parameters_of(key->set);
  parameters.drift = interface_struct(key->set.companions.drift);
  return {&fhegpu_plugin::load_drift_key, "load_drift_key", key, parameters,
          [key] { return std::vector(key->zeros.values().begin(), key->zeros.values().end()); }};
}

template <class AnyWord>
KeyToLoad KeyToLoad::for_packing(const std::shared_ptr<const PackingKey<AnyWord>>& key,
                                 const Parameters& set) {
  fhegpu_parameters parameters = parameters_of(set);
  parameters.packing = interface_struct(key->packing());
  return {&fhegpu_plugin::load_packing_key, "load_packing_key", key, parameters,
          [key] { return packing_key_words(*key, 0, key->input_dimension()); }};
}

template KeyToLoad KeyToLoad::for_packing(const std::shared_ptr<const PackingKey<Word>>&,
                                          const Parameters&);
template KeyToLoad KeyToLoad::for_packing(const std::shared_ptr<const PackingKey<Torus128>>&,
                                          const Parameters&);

KeyToLoad KeyToLoad::for_squash(const std::shared_ptr<const SquashingKey>& key) {
  return {&fhegpu_plugin::load_squashing_key, "load_squashing_key", key,
          parameters_of(key->parameters()),
          [key] { return squashing_key_words(*key, 0, key->parameters().ggsw_count()); }};
}

State::State(const fhegpu_plugin& plugin, int device) : plugin_(plugin) {
  void* handle = nullptr;
  if (plugin.open != nullptr) check(plugin.open(device, &handle), "open");
  handle_.reset(handle, [&plugin](void* state) {
    if (plugin.close != nullptr) plugin.close(state);
  });
}

void* State::stream() const {
  return plugin_.stream == nullptr ? nullptr : plugin_.stream(handle());
}

double State::use(const KeyToLoad& key, const SharedKeys& keys, const Device& device) {
  if (plugin_.generate_keys != nullptr) return generate(keys, device);
  LoadedKey& loaded = loaded_keys_[key.load_name];
  const KeyToLoad::Load load = plugin_.*key.load;
  if (loaded.source == key.source || load == nullptr) return loaded.load_ms;
  require_accepted(keys->parameters());
  const std::vector<Word> words = key.words();
  loaded = {.source = nullptr, .parameters = key.parameters};
  loaded.load_ms = milliseconds_of([&] {
    device.run([&] {
      check(load(handle(), &loaded.parameters, words.data(), words.size()), key.load_name);
    });
  });
  loaded.source = key.source;
  return loaded.load_ms;
}

/// The sets of a run have been asked about already, but a check may derive another from them.
void State::require_accepted(const Parameters& set) const {
  if (const std::string cause = why_declined(plugin_, set); !cause.empty())
    throw Unsupported(cause);
}

double State::generate(const SharedKeys& source, const Device& device) {
  LoadedKey& key = generated_keys_;
  if (key.source == source) return key.load_ms;
  require_accepted(source->parameters());
  const auto& [large, small] = source->secrets();
  const std::vector<std::uint8_t> small_bits(small.begin(), small.end());
  const std::vector<std::uint8_t> large_bits(large.begin(), large.end());
  // Equal keys get equal seeds, so that a failure replays. A plugin may well log its seed, which
  // therefore holds no bits of the keys.
  const auto seed = static_cast<std::uint64_t>(private_seed(source->secrets(), "generate_keys"));
  const fhegpu_secret_keys secrets{small_bits.data(), large_bits.data(), seed};

  key = {.source = nullptr, .parameters = parameters_of(source->parameters())};
  key.load_ms = milliseconds_of([&] {
    device.run([&] {
      check(plugin_.generate_keys(handle(), &key.parameters, &secrets), "generate_keys");
    });
  });
  key.source = source;
  return key.load_ms;
}

}  // namespace fhegpu::backends::plugin
