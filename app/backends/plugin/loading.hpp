#pragma once

// Loads a plugin, which is a user's shared library with the C interface of fhegpu/plugin.h or a
// Python file, and hands it its keys. plugin_backend.cpp builds a Backend on this.

#include <map>
#include <string>

#include "app/backends/device.hpp"
#include "app/model/conventions.hpp"
#include "app/model/keys.hpp"
#include "fhegpu/plugin.h"

namespace fhegpu::backends::plugin {

/// Loads a plugin for the rest of the process, and returns its table of functions and properties.
/// Members that its version of the interface lacks are zero. Throws BackendError if the file is
/// missing, is no plugin, or is of a later version.
fhegpu_plugin load(const std::string& path);

/// Throws Unsupported or BackendError, with the plugin's message, unless the call succeeded.
void check(fhegpu_status status, std::string_view function);

/// Returns the conventions that the plugin declares, such as how it rounds digits.
Conventions conventions_of(const fhegpu_plugin& plugin);
GroupOrder group_order_of(const fhegpu_plugin& plugin);
/// Returns the variant that stands for the plugin's declared product: `exact` or `fft`.
std::string variant_of_product(const fhegpu_plugin& plugin);

/// Asks the plugin's `accepts` about the set. Returns the reason if it declines, and otherwise an
/// empty string. Throws BackendError if the call fails.
std::string why_declined(const fhegpu_plugin& plugin, const Parameters& set);

/// Returns the set as plugins take it. `drift` and `packing` are left empty, for the keys that need
/// them to fill in.
fhegpu_parameters parameters_of(const Parameters& set);

/// A key that one of a plugin's operations needs, and how the plugin takes it.
struct KeyToLoad {
  using Load = decltype(fhegpu_plugin::load_keyswitch_key);

  Load fhegpu_plugin::* load;  ///< The plugin's function that takes this key.
  std::string_view load_name;  ///< That function's name. A State holds one key for each name.
  std::shared_ptr<const void> source;  ///< The key's identity, to tell whether it is loaded.
  fhegpu_parameters parameters;
  std::function<std::vector<Word>()> words;  ///< Makes the key's words, when they are needed.

  static KeyToLoad for_keyswitch(const SharedKeys& keys);
  static KeyToLoad for_bootstrap(const SharedKeys& keys);
  /// Returns the first GGSW of the bootstrap key, for an external product by itself.
  static KeyToLoad for_ggsw(const SharedKeys& keys);
  static KeyToLoad for_drift(const std::shared_ptr<const DriftKey>& key);
  /// `set` is the one whose large key the inputs are under. AnyWord is the type of the inputs'
  /// words: Word, or Torus128 for squashed LWEs.
  template <class AnyWord>
  static KeyToLoad for_packing(const std::shared_ptr<const PackingKey<AnyWord>>& key,
                               const Parameters& set);
  static KeyToLoad for_squash(const std::shared_ptr<const SquashingKey>& key);
};

/// What one call of a plugin's open() returned, and a record of the keys that it holds.
class State {
 public:
  State(const fhegpu_plugin& plugin, int device);

  [[nodiscard]] void* handle() const { return handle_.get(); }
  /// Returns the plugin's cudaStream_t, or null if it declares none.
  [[nodiscard]] void* stream() const;

  /// Hands the key to the plugin unless this state has it, and returns the milliseconds that the
  /// plugin took to load it, whenever that was. The parameters that the plugin is given stay at one
  /// address while the state has that key. A black box is not given the key, but generates its own
  /// from the secrets of `keys`.
  double use(const KeyToLoad& key, const SharedKeys& keys, const Device& device);

 private:
  struct LoadedKey {
    std::shared_ptr<const void> source;
    fhegpu_parameters parameters{};
    double load_ms = 0;
  };

  void require_accepted(const Parameters& set) const;
  double generate(const SharedKeys& source, const Device& device);

  const fhegpu_plugin& plugin_;
  std::map<std::string_view, LoadedKey> loaded_keys_;
  LoadedKey generated_keys_;
  std::shared_ptr<void> handle_;
};

}  // namespace fhegpu::backends::plugin
