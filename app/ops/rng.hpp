#pragma once

// The task (app/backends/task.hpp) of `rng`.

#include "app/backends/task.hpp"
#include "app/model/random_requests.hpp"

namespace fhegpu::ops {

/// Generates plain random numbers. The output is the requested values.
struct RngTask {
  RandomNumbers request;

  void add_stages(const backends::JobBuilder& job) const;
};

}  // namespace fhegpu::ops
