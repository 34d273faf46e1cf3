#pragma once

// The state of an open test plugin, and the helpers and entry points that its source files share.

#include <algorithm>
#include <deque>
#include <memory>

#include "tests/plugin/faults.hpp"
#include "tests/plugin/tfhe.hpp"

namespace fhegpu::test::plugin {

inline constexpr fhegpu_status kOk{FHEGPU_OK, nullptr};

/// Keeps a copy of an array, and renews it only when the address or the size changes. Faults use it
/// to imitate a plugin that wrongly takes the same address for the same contents.
class CacheByAddress {
 public:
  const Word* get(const Word* array, size_t words) {
    if (array != address_ || words != copy_.size()) copy_.assign(array, array + words);
    address_ = array;
    return copy_.data();
  }

 private:
  const Word* address_ = nullptr;
  Words copy_;
};

struct State {
  Words keyswitch_key;
  std::shared_ptr<BootstrapKey> bootstrap_key;
  Words drift_key;
  Words packing_key;
  Words squashing_key;

  // Only faults use the remaining members.
  size_t number = 0;  ///< How many states the process opened before this one.
  size_t bootstraps = 0;
  size_t bootstrap_calls = 0;
  size_t keyswitch_calls = 0;
  size_t first_batch = 0;
  size_t largest_batch = 0;
  CacheByAddress cache;
  Words last_outputs;
  std::deque<Words> recent_outputs;  ///< The newest comes first.
  const Word* last_output_address = nullptr;
};

inline State& state_of(void* state) { return *static_cast<State*>(state); }

const BootstrapKey& key_of(void* state);

inline size_t large_words(const fhegpu_parameters& set) {
  return size_t{set.glwe_dimension} * set.polynomial_size + 1;
}

/// Returns how many of a call's `count` items are worked on, which is all of them unless a fault
/// drops some.
inline size_t items_done(size_t count) { return has("counts-in-16-bits") ? count % 65536 : count; }

/// Returns whether an LWE of `width` words is trivial, which means that its mask is zero. `AnyWord`
/// is a word of 64 or 128 bits.
template <class AnyWord>
bool is_trivial(const AnyWord* lwe, size_t width) {
  return std::all_of(lwe, lwe + width - 1, [](AnyWord word) { return word == 0; });
}

fhegpu_status run_keyswitch(void* handle, const fhegpu_batch* batch);
fhegpu_status run_bootstrap(void* handle, const fhegpu_batch* batch);

/// Adds many-LUT, the drift technique, compression and squashing.
void add_companion_operations(fhegpu_plugin& plugin);

}  // namespace fhegpu::test::plugin
