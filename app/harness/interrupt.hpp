#pragma once

namespace fhegpu {

/// After this, a first SIGINT, SIGTERM or SIGUSR1 only sets interrupted(); a second of the same
/// kind ends the process.
void catch_interrupts();

bool interrupted();

}  // namespace fhegpu
