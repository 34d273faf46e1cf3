// A plugin that was built with version 1 of the interface. The header beside it is that release's,
// and must never change.

#include "tests/plugin/version_1/plugin.h"

#include "tests/plugin/tfhe.hpp"

namespace fhegpu::test::plugin {
namespace {

static_assert(FHEGPU_PLUGIN_VERSION == 1);

Words key;

fhegpu_status load_key(void* /*state*/, const fhegpu_parameters* /*set*/, const Word* words,
                       size_t count) {
  key.assign(words, words + count);
  return {FHEGPU_OK, nullptr};
}

fhegpu_status run_keyswitch(void* /*state*/, const fhegpu_batch* batch) {
  const fhegpu_parameters& set = *batch->parameters;
  for (size_t i = 0; i < batch->count; ++i) {
    const Word input = batch->input_indices[i];
    const Word output = batch->output_indices[i];
    if (input >= batch->count || output >= batch->count) return {FHEGPU_FAILED, "no permutation"};
    keyswitch(set, key, batch->inputs + input * (set.glwe_dimension * set.polynomial_size + 1),
              batch->outputs + output * (set.lwe_dimension + 1));
  }
  return {FHEGPU_OK, nullptr};
}

}  // namespace
}  // namespace fhegpu::test::plugin

const fhegpu_plugin* fhegpu_get_plugin(uint32_t newest_version) {
  // A loader that read past the end of this version's struct would find a member set there.
  static struct {
    fhegpu_plugin plugin{};
    uint32_t next_member = 1;
  } memory;
  memory.plugin.version = FHEGPU_PLUGIN_VERSION;
  memory.plugin.name = "version-1";
  memory.plugin.load_keyswitch_key = fhegpu::test::plugin::load_key;
  memory.plugin.keyswitch = fhegpu::test::plugin::run_keyswitch;
  return newest_version == FHEGPU_PLUGIN_VERSION ? &memory.plugin : nullptr;
}
