#pragma once

#include "kernels/math/fourier_tables.hpp"
#include "kernels/math/modulus_switch.hpp"
#include "kernels/pbs/plan.hpp"
#include "kernels/runtime/scratch.hpp"
#include "kernels/runtime/stream.hpp"
#include "kernels/types/ciphertexts.hpp"
#include "kernels/types/ggsws.hpp"

namespace fhegpu::kernels {

struct BootstrapKey {
  FourierGgsws ggsws;  ///< In the plan's form.
  FourierTables fourier;
};

struct BootstrapInputs {
  LweInputs ciphertexts;
  GlweInputs tables;  ///< Any GLWE will do; a lookup table has a zero mask.
  ModulusSwitch modulus_switch;
};

/// Modulus switch, blind rotation and sample extraction of the batch that `plan` is for. The
/// outputs overlap no input.
void bootstrap(const BootstrapPlan& plan, const BootstrapKey& key, const BootstrapInputs& inputs,
               LweOutputs outputs, Scratch scratch, StreamView stream);

/// The same without the extraction.
void blind_rotate(const BootstrapPlan& plan, const BootstrapKey& key, const BootstrapInputs& inputs,
                  GlweOutputs outputs, Scratch scratch, StreamView stream);

}  // namespace fhegpu::kernels
