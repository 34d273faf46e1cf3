#include "kernels/bootstrap/fixed_shape/instance.hpp"

#include "kernels/bootstrap/fixed_shape/built_in.hpp"

namespace fhegpu::kernels::bootstrap::fixed_shape {

jit::Program program_of(const Config& config) {
  using std::to_string;
  const Shape& shape = config.shape;
  std::string settings;
  for (const auto& [name, member] : kSettingNames) {
    settings.append(".").append(name).append(" = ").append(to_string(config.*member)).append(", ");
  }
  std::string sizes = shape.is_fft() ? "Transform::kFft" : "Transform::kNtt";
  for (const u32 size : {shape.glwe_size, shape.polynomial_size, shape.levels, shape.terms,
                         u32{shape.multi_bit}, shape.word_bytes, shape.digit_bytes, shape.moduli}) {
    sizes.append(", ").append(to_string(size));
  }
  return {.source =
              "#include \"kernels/bootstrap/fixed_shape/kernel.cuh\"\n"
              "using namespace fhegpu::kernels::bootstrap::fixed_shape;\n"
              "struct Entry { static constexpr Config kConfig{{" +
              settings + "}, {" + sizes + "}}; };\n",
          .kernel = "fixed_shape<Layout<Entry>>",
          .description = std::string(shape.is_fft() ? "a" : "an integer") +
                         " bootstrap kernel for k = " + to_string(shape.glwe_size - 1) +
                         ", N = " + to_string(shape.polynomial_size) +
                         ", levels = " + to_string(shape.levels)};
}

const void* kernel_of(const Config& config, int compute_capability) {
  const size_t index = kBuiltIn.index_of(config);
  if (index == kBuiltIn.count) return jit::loaded_kernel(program_of(config), compute_capability);
  if (part_of(config) == Part::kCluster) return built_in_kernel<Part::kCluster>(index);
  return part_of(config) == Part::kFft ? built_in_kernel<Part::kFft>(index)
                                       : built_in_kernel<Part::kNtt>(index);
}

}  // namespace fhegpu::kernels::bootstrap::fixed_shape
