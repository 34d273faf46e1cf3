#pragma once

// The netlists of `--circuit FILE`. The library reads them and merges their gates into lookups, for
// every backend. Results are judged against the gates themselves, so a mistake in the merging
// shows.

#include "app/backends/library_terms.hpp"
#include "kernels/circuit/netlist.hpp"

namespace fhegpu::backends {

/// Throws InputError, with the line, for a mistake in the file.
circuit::Netlist read_netlist(const std::string& file);

/// Builds a netlist's circuit. Throws Unsupported, with the reason, if the set cannot run it.
circuit::Circuit build_circuit(const Parameters& set, const circuit::Netlist& netlist,
                               BackendTraits backend = {});

}  // namespace fhegpu::backends
