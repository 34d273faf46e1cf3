#pragma once

#include "app/backends/device.hpp"
#include "app/backends/plugin/library.hpp"
#include "app/model/key_material.hpp"

namespace fhegpu::plugin {

/// One open state of a plugin, and the keys that it holds.
class State {
 public:
  State(const fhegpu_plugin& plugin, int device);

  [[nodiscard]] void* handle() const { return handle_.get(); }
  /// The plugin's cudaStream_t.
  [[nodiscard]] void* stream() const;

  // Each hands the key over unless the state has it, and returns the milliseconds that the plugin
  // took over it. The parameters stay at one address while the state has that key.
  double use_keyswitch_key(const SharedKeys& keys, const Device& device);
  double use_bootstrap_key(const SharedKeys& keys, const Device& device);

 private:
  struct Key {
    SharedKeys source;
    fhegpu_parameters parameters{};
    double load_ms = 0;
  };
  using Load = decltype(fhegpu_plugin::load_keyswitch_key);

  double use(Key& key, const SharedKeys& source, const Device& device, Load load,
             std::string_view name, std::vector<Word> (*make)(const KeyMaterial&));

  double generate(const SharedKeys& source, const Device& device);

  const fhegpu_plugin& plugin_;
  Key keyswitch_key_;
  Key bootstrap_key_;
  Key generated_keys_;
  std::shared_ptr<void> handle_;
};

}  // namespace fhegpu::plugin
