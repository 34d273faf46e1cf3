// The context that runs on the host's threads. Its memory is the process's own, and all its work is
// done when a call returns, so it ignores streams. In a build without CUDA, this file also has the
// make_gpu_context() and a compiler that refuse.

#include <algorithm>
#include <cstdlib>

#include <sys/mman.h>

#include "kernels/api/context.hpp"
#include "kernels/jit/compiler.hpp"

namespace fhegpu::kernels {
namespace {

class HostContext final : public Context {
 public:
  explicit HostContext(Threads threads) : threads_(threads) {}

  [[nodiscard]] std::optional<int> gpu() const override { return {}; }
  [[nodiscard]] Threads threads() const override { return threads_; }

  [[nodiscard]] void* allocate(size_t bytes, const std::string& purpose) const override {
    constexpr size_t kCacheLine = 64;
    constexpr size_t kHugePage = size_t{2} << 20;
    const bool is_large = bytes >= kHugePage;
    void* memory = nullptr;
    if (bytes > 0 && posix_memalign(&memory, is_large ? kHugePage : kCacheLine, bytes) != 0) {
      throw OutOfMemory("too little host memory for ", purpose, ": ", bytes, " bytes needed");
    }
    // Every run reads a whole key, which on small pages would miss the TLB at each of them. This is
    // only advice, so its failure does not matter.
    if (is_large) madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
  }

  void release(void* memory) const noexcept override { std::free(memory); }

  void copy(void* target, const void* source, size_t bytes, void* /*stream*/) const override {
    std::copy_n(static_cast<const std::byte*>(source), bytes, static_cast<std::byte*>(target));
  }

  void synchronize(void* /*stream*/) const override {}
  void require_accessible(const void* /*memory*/, size_t /*bytes*/, const char* /*name*/,
                          HostMemory /*host_memory*/) const override {}
  void keep_for_graph(std::shared_ptr<const void> /*memory*/, void* /*stream*/) const override {}
  [[nodiscard]] void* import_stream() const override { return nullptr; }

  void expand(const StoredRows& stored, u64* rows) const override {
    constexpr size_t kRun = 1 << 14;
    threads_.for_each_run(stored.rows * stored.encoding.row_words(), kRun,
                          [&](size_t first, size_t end) {
                            for (size_t i = first; i < end; ++i)
                              rows[i] = stored.expanded_word(kAesTable, i);
                          });
  }

 private:
  Threads threads_;
};

}  // namespace

std::shared_ptr<Context> make_host_context(u32 threads) {
  return std::make_shared<HostContext>(Threads::of_this_machine(threads));
}

#ifndef FHEGPU_HAS_CUDA
std::shared_ptr<Context> make_gpu_context(int /*device*/, std::string_view /*plan_for*/) {
  throw NoKernel("no GPU: this fhegpu was built without the CUDA Toolkit");
}

std::string jit::why_no_compiler(int /*compute_capability*/) {
  return "this fhegpu was built without the CUDA Toolkit";
}

void jit::report_compilations(const Reporter& /*report*/) {}
#endif

}  // namespace fhegpu::kernels
