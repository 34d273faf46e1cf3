#include "app/backends/library_backend.hpp"
#include "app/backends/registry.hpp"
#include "app/model/host.hpp"

namespace fhegpu {
namespace {

class CpuBackend final : public LibraryBackend {
 public:
  CpuBackend() : LibraryBackend(Context::host()) {}

  [[nodiscard]] std::string name() const override { return "cpu"; }
  [[nodiscard]] std::unique_ptr<Backend> sibling() const override { return make_cpu_backend(); }

 private:
  [[nodiscard]] void* stream() const override { return nullptr; }

  void require_bytes(size_t bytes, const std::string& purpose) const override {
    require_host_bytes(bytes, purpose);
  }

  Launch plan_keygen(const KeygenTask& /*task*/, JobArrays& /*arrays*/) override {
    throw Unsupported("the cpu backend takes its keys from the reference");
  }
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend() { return std::make_unique<CpuBackend>(); }

}  // namespace fhegpu
