#pragma once

// What a stage (task.hpp) has in order to plan itself as a call of a plugin's function, through the
// C interface of fhegpu/plugin.h.

#include "app/backends/backend.hpp"
#include "app/backends/plugin/loading.hpp"

namespace fhegpu::backends {

/// The plugin and the job that a stage is planned for. It lasts only while the stage is planned.
struct PluginCall {
  /// A function of a plugin. Request is the struct that it takes, such as fhegpu_batch.
  template <class Request>
  using Function = fhegpu_status (*)(void*, const Request*);

  const fhegpu_plugin& functions;
  plugin::State& state;
  const Device& device;
  KeySetupTimes& key_setup_ms;
  JobArrays& arrays;
  std::string variant;  ///< The name of the plugin's one way to run a bootstrap.
  bool is_black_box;

  /// Returns a callable that binds a Request to a call of `function`, as a closure for a Launch.
  /// Throws Unsupported if the plugin lacks the function, which messages call `name`.
  template <class Request>
  [[nodiscard]] auto operation(Function<Request> function, const char* name) const {
    if (function == nullptr) throw Unsupported(std::string("the plugin has no ") + name);
    return [function, name, handle = state.handle()](const Request& request) {
      return [=] { plugin::check(function(handle, &request), name); };
    };
  }

  /// This overload also loads `key` into the plugin, and gives the call the parameters of `key`.
  /// `keys` are the stage's keys.
  template <class Request>
  [[nodiscard]] auto operation(Function<Request> function, const char* name, const SharedKeys& keys,
                               const plugin::KeyToLoad& key) const {
    const auto bind = operation(function, name);
    // A black box makes all of its keys in one call, whose time must be counted only once.
    key_setup_ms[is_black_box ? nullptr : key.load_name.data()] = state.use(key, keys, device);
    return [bind, keys, key, holder = &state, memory = &device](Request request) {
      return [=]() mutable {
        // Another job may have replaced the key since.
        holder->use(key, keys, *memory);
        request.parameters = &key.parameters;
        bind(request)();
      };
    };
  }

  /// Returns a batch as plugins take it, with its arrays in the job's memory.
  [[nodiscard]] fhegpu_batch request_for(const Batch& batch) const;
  /// Works like request_for(), but leaves out the outputs and the tables.
  [[nodiscard]] fhegpu_batch request_for_inputs(const Batch& batch) const;
};

}  // namespace fhegpu::backends
