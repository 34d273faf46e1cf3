#pragma once

#include <iostream>

#include <fhegpu/fhegpu.hpp>

/// The first GPU, or the host if there is none.
inline fhegpu::Context open_context() {
  try {
    return fhegpu::Context::gpu();
  } catch (const fhegpu::Error& error) {
    if (error.code() != FHEGPU_UNSUPPORTED) throw;
    std::cout << error.what() << "; running on the host\n";
    return fhegpu::Context::host();
  }
}
