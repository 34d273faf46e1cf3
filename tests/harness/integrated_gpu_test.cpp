#include "app/checks/stress.hpp"
#include "tests/support/catch.hpp"

namespace fhegpu {
namespace {

/// A backend that describes its GPU as integrated, and can run nothing.
class IntegratedBackend final : public backends::Backend {
 public:
  [[nodiscard]] std::string name() const override { return "integrated"; }
  [[nodiscard]] std::optional<backends::GpuDescription> gpu() const override {
    backends::GpuDescription description;
    description.is_integrated = true;
    return description;
  }
  [[nodiscard]] std::vector<std::string> variants() const override { return {}; }
  [[nodiscard]] std::vector<std::string> variants_for(const Parameters& /*set*/) const override {
    return {};
  }

 private:
  backends::Launch plan(const backends::Stage& /*stage*/, const std::string& /*variant*/,
                        backends::JobArrays& /*arrays*/) override {
    throw Unsupported("it runs nothing");
  }
};

}  // namespace

TEST_CASE("the memory of an integrated GPU is never filled", "[memory]") {
  IntegratedBackend backend;
  harness::CaseResult result;
  harness::Inspection inspection(backend, {}, result);
  CHECK_THROWS_WITH(checks::run_on_full_device(backends::BootstrapTask{}, inspection, {}),
                    mentions("would fill the host's"));
}

}  // namespace fhegpu
