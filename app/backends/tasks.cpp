// The stages of the shared tasks. Each add_...() function below says how the library, a plugin and
// the reference plan one kind of stage, and the tasks at the end put those stages together.

#include "app/backends/tasks.hpp"

#include <cstring>
#include <utility>

#include "app/backends/library_backend.hpp"
#include "app/backends/plugin/plugin_backend.hpp"
#include "app/backends/reference_backend.hpp"
#include "app/model/host.hpp"
#include "app/reference/bootstrap.hpp"
#include "app/reference/keyswitch.hpp"
#include "app/reference/modulus_switch.hpp"
#include "app/reference/rand.hpp"

namespace fhegpu::backends {
namespace {

using plugin::KeyToLoad;

/// Throws Unsupported if the plugin declares constant tables, and the batch has others, as a
/// circuit does.
void require_declared_tables(const Batch& batch) {
  const Parameters& set = batch.set();
  const bool for_gates = set.declared.gate_tables;
  for (size_t row = 0; row < batch.tables.rows && set.declared.constant_tables; ++row) {
    const auto body = batch.tables.contents.subspan(row * set.glwe_words() + set.large_dimension(),
                                                    set.polynomial_size);
    if (std::ranges::count(body, for_gates ? reference::kEighth : body[0]) == std::ssize(body))
      continue;
    throw Unsupported(std::string("this needs lookup tables, and the plugin declares ") +
                      (for_gates ? "gate_tables" : "constant_tables"));
  }
}

void add_keyswitch_stage(const JobBuilder& job, const Batch& batch) {
  const auto on_library = [&](const LibraryCall& library) {
    return library.launch_with<KeyswitchPlan>(library.backend.keyswitch_key(batch.keys), batch,
                                              batch.set());
  };
  const auto on_plugin = [&](const PluginCall& plugin) {
    const auto call = plugin.operation(plugin.functions.keyswitch, "keyswitch", batch.keys,
                                       KeyToLoad::for_keyswitch(batch.keys));
    return Launch{{}, call(plugin.request_for(batch))};
  };
  const auto on_reference = [&](JobArrays& arrays) {
    return mapping(batch, arrays, [keys = batch.keys](const LweList& inputs) {
      return reference::keyswitch(*keys, inputs);
    });
  };
  job.add({.on_library = on_library,
           .on_plugin = on_plugin,
           .on_reference = on_reference,
           .takes_black_box = true,
           .is_auxiliary = true});
}

void add_drift_stage(const JobBuilder& job, const Batch& batch,
                     const std::shared_ptr<const DriftKey>& key) {
  const auto on_library = [&](const LibraryCall& library) {
    return library.launch_with<DriftReductionPlan>(library.backend.drift_key(key), batch, key->set);
  };
  // These refusals name the drift technique, since the user asked for an operation that follows it.
  const auto on_plugin = [&](const PluginCall& plugin) {
    if (plugin.is_black_box)
      throw Unsupported("the set has the drift technique, whose key a black box does not make");
    if (plugin.functions.reduce_drift == nullptr)
      throw Unsupported("the set has the drift technique, and the plugin has no reduce_drift");
    const auto call = plugin.operation(plugin.functions.reduce_drift, "reduce_drift", batch.keys,
                                       KeyToLoad::for_drift(key));
    return Launch{{}, call(plugin.request_for(batch))};
  };
  const auto on_reference = [&](JobArrays& arrays) {
    return mapping(batch, arrays,
                   [key](const LweList& inputs) { return reference::reduce_drift(*key, inputs); });
  };
  job.add({.on_library = on_library,
           .on_plugin = on_plugin,
           .on_reference = on_reference,
           .takes_black_box = true});
}

/// Adds a programmable bootstrap: the modulus switch, the blind rotation and the sample extraction.
/// Only a job that fuses stages may ask for the keyswitch within the same stage.
void add_bootstrap_stage(const JobBuilder& job, const Batch& batch, bool with_keyswitch) {
  const auto on_library = [&](const LibraryCall& library) {
    const SharedKey key = library.backend.bootstrap_key_with_drift(batch.keys, library.variant);
    const SharedKey switching =
        with_keyswitch ? library.backend.keyswitch_key(batch.keys) : nullptr;
    const Input inputs = library.input(batch.inputs);
    const Input tables = library.input(batch.tables);
    const Output outputs = library.output(batch.outputs);
    const fhegpu_parameter_set set = library_set(batch.set());
    if (switching) {
      const KeyswitchBootstrapPlan plan(library.context, set, batch.count, library.options());
      return library.launch(plan, switching, key, inputs, tables, outputs);
    }
    const BootstrapPlan plan(library.context, set, batch.count, library.options());
    return library.launch(plan, key, inputs, tables, outputs);
  };
  const auto on_plugin = [&](const PluginCall& plugin) {
    require_declared_tables(batch);
    const auto call = plugin.operation(plugin.functions.bootstrap, "bootstrap", batch.keys,
                                       KeyToLoad::for_bootstrap(batch.keys));
    return Launch{plugin.variant, call(plugin.request_for(batch))};
  };
  const auto on_reference = [&](JobArrays& arrays) {
    const HostRows tables(batch.tables, arrays);
    return mapping(batch, arrays, [batch, tables](const LweList& inputs) {
      return reference::bootstrap(*batch.keys, inputs, tables.gather<GlweList>(batch.count));
    });
  };
  job.add({.on_library = on_library,
           .on_plugin = on_plugin,
           .on_reference = on_reference,
           .takes_black_box = true});
}

/// Adds a bootstrap that extracts `functions` outputs from each blind rotation. The outputs are
/// laid out as [function][item].
void add_many_lut_stage(const JobBuilder& job, const Batch& batch, size_t functions) {
  const auto on_library = [&](const LibraryCall& library) {
    const SharedKey key = library.backend.bootstrap_key_with_drift(batch.keys, library.variant);
    const Input inputs = library.input(batch.inputs);
    const Input tables = library.input(batch.tables);
    const Output outputs = library.output(batch.outputs);
    const ManyLutPlan plan(library.context, library_set(batch.set()), batch.count,
                           to_u32(functions), library.options());
    return library.launch(plan, key, inputs, tables, outputs);
  };
  const auto on_plugin = [&](const PluginCall& plugin) {
    require_declared_tables(batch);
    const auto call = plugin.operation(plugin.functions.many_lut, "many_lut", batch.keys,
                                       KeyToLoad::for_bootstrap(batch.keys));
    fhegpu_batch request = plugin.request_for(batch);
    request.functions = functions;
    request.function_stride = batch.set().function_stride(functions);
    return Launch{plugin.variant, call(request)};
  };
  const auto on_reference = [&](JobArrays& arrays) {
    const HostRows tables(batch.tables, arrays);
    return mapping(batch, arrays, [batch, tables, functions](const LweList& inputs) {
      const GlweList rotated =
          reference::blind_rotate(*batch.keys, reference::switch_modulus(batch.set(), inputs),
                                  tables.gather<GlweList>(batch.count));
      return reference::extract(batch.set(), rotated, functions);
    });
  };
  job.add({on_library, on_plugin, on_reference});
}

/// Adds the stage that draws random integers under the large key.
void add_rand_stage(const JobBuilder& job, const SharedKeys& keys, const RandomIntegers& integers,
                    const Operand& outputs) {
  const auto on_library = [&](const LibraryCall& library) {
    const SharedKey key = library.backend.bootstrap_key(keys, library.variant);
    const Output blocks = library.output(outputs);
    const EncryptedRandPlan plan(library.context, library_set(keys->parameters()), integers.count,
                                 to_u32(integers.blocks), integers.random_bits, library.options());
    const auto seed = std::bit_cast<std::array<std::byte, sizeof(Seed)>>(integers.seed);
    return library.launch(plan, key, seed, blocks);
  };
  const auto on_plugin = [&](const PluginCall& plugin) {
    const auto call =
        plugin.operation(plugin.functions.rand, "rand", keys, KeyToLoad::for_bootstrap(keys));
    fhegpu_rand request{};
    std::memcpy(request.seed, &integers.seed, sizeof(request.seed));
    request.count = integers.count;
    request.blocks = integers.blocks;
    request.random_bits = integers.random_bits;
    request.outputs = plugin.arrays.words(outputs);
    return Launch{plugin.variant, call(request)};
  };
  const auto on_reference = [&](JobArrays& arrays) {
    return [keys, integers, blocks = HostRows(outputs, arrays)] {
      blocks.scatter(reference::rand_under_large_key(*keys, integers));
    };
  };
  job.add({.on_library = on_library,
           .on_plugin = on_plugin,
           .on_reference = on_reference,
           .takes_black_box = true});
}

/// Returns the inputs and the outputs of a task with index arrays, as if it were one stage.
/// SpecificTask is KeyswitchTask or BootstrapTask.
template <class SpecificTask>
Batch end_to_end(const SpecificTask& task) {
  return {task.keys, task.count(),
          supplied(kInputArray, task.keys, task.inputs, task.input_indices),
          written(kOutputArray, task.keys->parameters(), task.output_rows(), task.output_words(),
                  task.output_indices)};
}

/// Returns the arrays of a part of a blind rotation. SpecificTask is RotationTask or
/// Rotation128Task.
template <class SpecificTask>
Batch rotation_of(const SpecificTask& task, size_t output_words) {
  const size_t count = task.inputs.count();
  return {task.keys, count, supplied(kInputArray, task.keys, task.inputs),
          written(kOutputArray, task.keys->parameters(), count, output_words),
          supplied("tables", task.keys, task.tables, task.table_indices)};
}

}  // namespace

Batch Chain::next(const Operand& outputs, const Operand& tables) {
  return {keys_, count_, std::exchange(last_, outputs), outputs, tables};
}

void Chain::add_keyswitch() {
  add_keyswitch_stage(job_, next(intermediate(count_, KeyChoice::kSmall)));
}

void Chain::add_drift_reduction(const std::shared_ptr<const DriftKey>& key) {
  const Operand outputs = written("less drift" + suffix_, set(), count_, set().lwe_dimension + 1);
  add_drift_stage(job_, next(outputs), key);
}

void Chain::add_lookup(const Operand& tables, size_t functions, bool with_keyswitch,
                       const Operand& outputs) {
  const bool keyswitches_last = with_keyswitch && set().key_choice == KeyChoice::kSmall;
  if (with_keyswitch && !keyswitches_last) add_keyswitch();
  if (set().companions.drift && !job_.fuses_stages) add_drift_reduction(keys_->companions().drift);
  const Batch batch = next(
      keyswitches_last ? intermediate(functions * count_, KeyChoice::kLarge) : outputs, tables);
  if (functions == 1) {
    add_bootstrap_stage(job_, batch, /*with_keyswitch=*/false);
  } else {
    add_many_lut_stage(job_, batch, functions);
  }
  count_ *= functions;
  if (keyswitches_last) add_keyswitch_stage(job_, next(outputs));
}

Operand Chain::intermediate(size_t rows, KeyChoice key) const {
  return written("intermediate" + suffix_, set(), rows, lwe_words(set(), key));
}

void require_64_bit_torus(const Parameters& set, const std::string& results) {
  if (set.torus_bits != kWordBits) throw Unsupported("only the 64-bit torus has " + results);
}

void KeyswitchTask::add_stages(const JobBuilder& job) const {
  add_keyswitch_stage(job, end_to_end(*this));
}

void DriftTask::add_stages(const JobBuilder& job) const {
  const size_t count = inputs.count();
  add_drift_stage(job,
                  {keys, count, supplied(kInputArray, keys, inputs),
                   written(kOutputArray, keys->parameters(), count, inputs.width())},
                  key);
}

void ModulusSwitchTask::add_stages(const JobBuilder& job) const {
  Chain chain(job, keys, inputs.count(), supplied(kInputArray, keys, inputs));
  if (reduces_drift_first) chain.add_drift_reduction(keys->companions().drift);
  // Degrees are not torus words, so they go straight to the job's output, without an operand.
  const Batch batch = chain.next({});
  const auto degrees_in = [&](JobArrays& arrays) {
    return arrays.output<Degree>(batch.count * (batch.set().ggsw_count() + 1) * sizeof(Degree));
  };
  const auto on_library = [&](const LibraryCall& library) {
    return library.modulus_switch(batch, degrees_in(library.arrays));
  };
  const auto on_plugin = [&](const PluginCall& plugin) {
    const auto call = plugin.operation(plugin.functions.modulus_switch, "modulus_switch");
    fhegpu_batch request = plugin.request_for_inputs(batch);
    request.output_indices = request.input_indices;
    request.output_rows = request.input_rows;
    request.degrees = degrees_in(plugin.arrays);
    return Launch{{}, [=, parameters = plugin::parameters_of(batch.set())]() mutable {
                    request.parameters = &parameters;
                    call(request)();
                  }};
  };
  const auto on_reference = [&](JobArrays& arrays) {
    return [batch, rows = HostRows(batch.inputs, arrays), output = degrees_in(arrays)] {
      const DegreeList degrees =
          reference::switch_modulus(batch.set(), rows.gather<LweList>(batch.count));
      std::ranges::copy(degrees.values(), output);
    };
  };
  job.add({on_library, on_plugin, on_reference});
}

void RotationTask::add_stages(const JobBuilder& job) const {
  const Batch batch = rotation_of(*this, keys->parameters().glwe_words());
  const auto on_library = [&](const LibraryCall& library) {
    return library.rotation(batch, first_step);
  };
  const auto on_plugin = [&](const PluginCall& plugin) {
    const auto call = plugin.operation(plugin.functions.blind_rotate, "blind_rotate", keys,
                                       KeyToLoad::for_bootstrap(keys));
    fhegpu_batch request = plugin.request_for(batch);
    request.first_step = first_step;
    return Launch{plugin.variant, call(request)};
  };
  const auto on_reference = [&](JobArrays& arrays) {
    const HostRows rows(batch.tables, arrays);
    return mapping(batch, arrays, [batch, rows, step = first_step](const LweList& lwes) {
      return reference::blind_rotate(*batch.keys, reference::switch_modulus(batch.set(), lwes),
                                     rows.gather<GlweList>(batch.count), step);
    });
  };
  job.add({on_library, on_plugin, on_reference});
}

void Rotation128Task::add_stages(const JobBuilder& job) const {
  const Batch batch = rotation_of(*this, 2 * tables.width());
  const auto on_library = [&](const LibraryCall& library) {
    return library.rotation_128(batch, first_step);
  };
  const auto on_plugin = [&](const PluginCall& plugin) {
    const auto& key = keys->companions().squashing;
    const auto call = plugin.operation(plugin.functions.squash_rotate, "squash_rotate", keys,
                                       KeyToLoad::for_squash(key));
    fhegpu_batch request = plugin.request_for(batch);
    request.first_step = first_step;
    request.steps = (batch.inputs.width - 1) / key->parameters().grouping_factor;
    return Launch{plugin.variant, call(request)};
  };
  const auto on_reference = [&](JobArrays& arrays) {
    const HostRows rows(batch.tables, arrays);
    return mapping(batch, arrays, [batch, rows, step = first_step](const LweList& lwes) {
      const SquashingKey& key = *batch.keys->companions().squashing;
      return reference::blind_rotate(key, reference::switch_modulus(key.parameters(), lwes),
                                     rows.gather<GlweList128>(batch.count), step);
    });
  };
  job.add({on_library, on_plugin, on_reference});
}

void BootstrapTask::add_stages(const JobBuilder& job) const {
  Batch whole = end_to_end(*this);
  whole.tables = supplied("tables", keys, tables, table_indices);
  if (job.fuses_stages && functions == 1) return add_bootstrap_stage(job, whole, with_keyswitch);
  Chain(job, keys, whole.count, whole.inputs)
      .add_lookup(whole.tables, functions, with_keyswitch, whole.outputs);
}

Operand add_rand(const JobBuilder& job, const SharedKeys& keys, const RandomIntegers& integers,
                 std::string_view name) {
  const Parameters& set = keys->parameters();
  const size_t rows = integers.count * integers.blocks;
  Operand outputs = written(name, set, rows, lwe_words(set, set.key_choice));
  if (set.key_choice == KeyChoice::kLarge) {
    add_rand_stage(job, keys, integers, outputs);
  } else {
    const Operand large = written("intermediate", set, rows, lwe_words(set, KeyChoice::kLarge));
    add_rand_stage(job, keys, integers, large);
    add_keyswitch_stage(job, {keys, rows, large, outputs});
  }
  return outputs;
}

void RandTask::add_stages(const JobBuilder& job) const {
  require_64_bit_torus(keys->parameters(), "encrypted random integers");
  add_rand(job, keys, integers, kOutputArray);
}

void KeygenTask::add_stages(const JobBuilder& job) const {
  const auto on_library = [&](const LibraryCall& library) {
    return library.backend.plan_keygen(*this, library);
  };
  const auto on_reference = [&](JobArrays& arrays) {
    return [task = *this, words = arrays.output<Word>(output_bytes())] {
      const KeyMaterial& source = *task.keys;
      const Parameters& set = source.parameters();
      std::ranges::copy(source.secrets().large, words);
      std::ranges::copy(source.secrets().small, words + set.large_dimension());
      const size_t count = set.rows_per_key_bit();
      parallel_for(set.large_dimension(), [&](size_t bit) {
        const LweList rows = source.keyswitch_rows(bit * count, count);
        std::ranges::copy(rows.values(),
                          words + task.keyswitch_key_start() + bit * rows.values().size());
      });
      parallel_for(set.ggsw_count(), [&](size_t index) {
        const Ggsw ggsw = source.ggsw(index);
        std::ranges::copy(ggsw.values(),
                          words + task.bootstrap_key_start() + index * set.ggsw_words());
      });
    };
  };
  job.add({.on_library = on_library,
           .on_reference = on_reference,
           .why_no_plugin = "plugins are given their keys"});
}

}  // namespace fhegpu::backends
