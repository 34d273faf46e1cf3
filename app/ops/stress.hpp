#pragma once

// Runs of a bootstrap that has passed its checks, under conditions that show rarer faults. Each
// throws WrongResult.

#include "app/harness/operation.hpp"

namespace fhegpu::ops {

/// Bootstraps of a set that take some seconds: over 2^18 of `2_2` on a GPU.
size_t affordable_bootstraps(const Parameters& set, bool on_gpu);

/// Repeats the task for 100,000 bootstraps, or as many as are affordable. Every output must be the
/// first one again.
void soak(const Task& task, Inspection& inspection);

/// Repeats the task while another thread, with a backend of its own, repeats one of another set.
void run_on_two_threads(const Task& task, Inspection& inspection);

/// Runs the task with little more device memory free than its own arrays take, and checks the job
/// unless the backend refuses, as it may.
void run_on_full_device(const Task& task, Inspection& inspection,
                        const std::function<void(const Job&)>& check);

}  // namespace fhegpu::ops
