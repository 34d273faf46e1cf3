#include "app/backends/plugin/state.hpp"

namespace fhegpu::plugin {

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

double State::use_keyswitch_key(const SharedKeys& keys, const Device& device) {
  return use(keyswitch_key_, keys, device, plugin_.load_keyswitch_key, "load_keyswitch_key",
             [](const KeyMaterial& source) {
               return keyswitch_key_words(source, 0, source.parameters().large_dimension());
             });
}

double State::use_bootstrap_key(const SharedKeys& keys, const Device& device) {
  return use(bootstrap_key_, keys, device, plugin_.load_bootstrap_key, "load_bootstrap_key",
             [](const KeyMaterial& source) {
               return bootstrap_key_words(source, 0, source.parameters().ggsw_count());
             });
}

double State::use(Key& key, const SharedKeys& source, const Device& device, Load load,
                  std::string_view name, std::vector<Word> (*make)(const KeyMaterial&)) {
  if (plugin_.generate_keys != nullptr) return generate(source, device);
  if (key.source == source || load == nullptr) return key.load_ms;
  const std::vector<Word> words = make(*source);
  key = {.source = nullptr, .parameters = parameters_of(source->parameters())};
  key.load_ms = milliseconds_of([&] {
    device.run([&] { check(load(handle(), &key.parameters, words.data(), words.size()), name); });
  });
  key.source = source;
  return key.load_ms;
}

double State::generate(const SharedKeys& source, const Device& device) {
  Key& key = generated_keys_;
  if (key.source == source) return key.load_ms;
  const auto& [large, small] = source->secrets();
  const std::vector<std::uint8_t> small_bits(small.begin(), small.end());
  const std::vector<std::uint8_t> large_bits(large.begin(), large.end());
  // The last 64 bits of the large key make the seed, so equal keys get equal ones.
  fhegpu_secret_keys secrets{small_bits.data(), large_bits.data(), 0};
  for (const Word bit : large) secrets.seed = 2 * secrets.seed + bit;

  key = {.source = nullptr, .parameters = parameters_of(source->parameters())};
  key.load_ms = milliseconds_of([&] {
    device.run([&] {
      check(plugin_.generate_keys(handle(), &key.parameters, &secrets), "generate_keys");
    });
  });
  key.source = source;
  return key.load_ms;
}

}  // namespace fhegpu::plugin
