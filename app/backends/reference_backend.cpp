// The `reference` backend: the exact CPU reference behind the backend interface, so that it can
// write test vectors and be timed like any other.

#include "app/backends/backend.hpp"

namespace fhegpu::backends {
namespace {

class ReferenceBackend final : public Backend {
 public:
  [[nodiscard]] std::string name() const override { return "reference"; }
  [[nodiscard]] std::vector<std::string> variants() const override {
    return {std::string(kExactVariant)};
  }
  [[nodiscard]] std::vector<std::string> variants_for(const Parameters& /*set*/) const override {
    return variants();
  }
  [[nodiscard]] BackendTraits traits() const override { return {.has_exact_product = true}; }

 private:
  [[nodiscard]] std::unique_ptr<Backend> open_sibling() const override {
    return make_reference_backend();
  }

  Launch plan(const Stage& stage, const std::string& /*variant*/, JobArrays& arrays) override {
    if (!stage.on_reference)
      throw Unsupported("the reference backend runs only operations that take keys");
    return {.variant = std::string(kExactVariant),
            .enqueue = stage.on_reference(arrays),
            .is_reproducible = true};
  }
};

}  // namespace

std::unique_ptr<Backend> make_reference_backend() { return std::make_unique<ReferenceBackend>(); }

}  // namespace fhegpu::backends
