#pragma once

namespace fhegpu {

/// After this, a first SIGINT or SIGTERM only sets interrupted(); a second ends the process.
void catch_interrupts();

bool interrupted();

}  // namespace fhegpu
