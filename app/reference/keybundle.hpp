#pragma once

#include "app/model/key_material.hpp"

namespace fhegpu::reference {

/// The GGSWs of `steps` steps of the bootstrap key, from `first_step` on.
std::vector<Ggsw> step_ggsws(const KeyMaterial& keys, size_t first_step, size_t steps);

/// The sum of term * X^degree.
Ggsw keybundle(const Parameters& set, std::span<const Ggsw> terms, std::span<const Degree> degrees);

}  // namespace fhegpu::reference
