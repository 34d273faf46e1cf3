#include "app/reference/keybundle.hpp"

#include "app/model/parallel.hpp"
#include "app/reference/polynomial.hpp"

namespace fhegpu::reference {

std::vector<Ggsw> step_ggsws(const KeyMaterial& keys, size_t first_step, size_t steps) {
  const size_t terms = keys.parameters().ggsws_per_step();
  std::vector<Ggsw> ggsws(steps * terms);
  parallel_for(ggsws.size(), [&](size_t i) { ggsws[i] = keys.ggsw(first_step * terms + i); });
  return ggsws;
}

Ggsw keybundle(const Parameters& set, std::span<const Ggsw> terms,
               std::span<const Degree> degrees) {
  Ggsw bundle(set.ggsw_rows(), set.glwe_words());
  for (size_t term = 0; term < terms.size(); ++term) {
    add_rotated(bundle.values(), terms[term].values(), set.polynomial_size, degrees[term]);
  }
  return bundle;
}

}  // namespace fhegpu::reference
