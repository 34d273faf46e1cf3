#pragma once

#include <array>

#include <fhegpu/fhegpu.hpp>

#include "toy_client.h"

/// The toy client's evaluation keys in a context. Each is imported a piece at a time, so the host
/// never holds a whole key.
struct ToyKeys {
  ToyKeys(const fhegpu::Context& context, toy_client& client)
      : keyswitch(context, toy_parameters(), FHEGPU_KEYSWITCH_KEY),
        bootstrap(context, toy_parameters(), FHEGPU_BOOTSTRAP_KEY) {
    std::array<uint64_t, TOY_SMALL_WORDS> row{};
    for (int bit = 0; bit < TOY_POLYNOMIAL_SIZE; ++bit) {
      toy_keyswitch_row(&client, bit, row.data());
      keyswitch.import_piece(row);
    }
    std::array<uint64_t, TOY_GGSW_WORDS> ggsw{};
    for (int bit = 0; bit < TOY_LWE_DIMENSION; ++bit) {
      toy_ggsw(&client, bit, ggsw.data());
      bootstrap.import_piece(ggsw);
    }
  }

  fhegpu::Key keyswitch;
  fhegpu::Key bootstrap;
};
