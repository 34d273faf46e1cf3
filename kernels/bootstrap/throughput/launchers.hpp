#pragma once

// The launchers of the throughput kernels' instances, between which rotate() chooses.

#include "kernels/bootstrap/rotation.hpp"
#include "kernels/bootstrap/settings.hpp"
#include "kernels/runtime/stream.hpp"

namespace fhegpu::kernels::bootstrap {

using ThroughputLauncher = void (*)(const Rotation&, const Wave&, StreamView);

/// Returns the launcher of classic.cu's instance for settings from ThroughputPlan::search_space().
ThroughputLauncher classic_launcher(const Settings& settings);

}  // namespace fhegpu::kernels::bootstrap
