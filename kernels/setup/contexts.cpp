// The C interface's functions for contexts and their memory. A new context asks the bootstrap for
// the names of its variants, and api/ may not include bootstrap/, so they are in this folder.

#include "kernels/api/c_calls.hpp"
#include "kernels/bootstrap/bootstrap.hpp"
#include "kernels/core/device_limits.hpp"

using namespace fhegpu::kernels;

namespace {

/// Gives a context its list of variants, and wraps it in a handle.
fhegpu_context* new_context(const std::shared_ptr<Context>& context) {
  context->variants = bootstrap::Implementation::on(*context)->variants();
  return new fhegpu_context{context};
}

}  // namespace

const char* fhegpu_version() { return FHEGPU_VERSION; }

fhegpu_status fhegpu_context_create_gpu(int device, fhegpu_context** context) {
  return create(context, "context", [&] { return new_context(make_gpu_context(device, {})); });
}

fhegpu_status fhegpu_context_create_gpu_planning_for(int device, int compute_capability,
                                                     fhegpu_context** context) {
  return create(context, "context", [&] {
    return new_context(make_gpu_context(device, "sm_" + std::to_string(compute_capability)));
  });
}

fhegpu_status fhegpu_context_create_gpu_planning_for_card(int device, const char* card,
                                                          fhegpu_context** context) {
  return create(context, "context", [&] {
    require_not_null(card, "card");
    card_named(card);
    return new_context(make_gpu_context(device, card));
  });
}

fhegpu_status fhegpu_context_create_host(uint32_t threads, fhegpu_context** context) {
  return create(context, "context", [&] {
    require_range("threads", threads, 0, 4096);
    return new_context(make_host_context(threads));
  });
}

void fhegpu_context_destroy(fhegpu_context* context) { delete context; }

const char* fhegpu_variant_name(const fhegpu_context* context, size_t index) {
  if (context == nullptr) return nullptr;
  const std::vector<const char*>& names = context->context->variants;
  return index < names.size() ? names[index] : nullptr;
}

fhegpu_status fhegpu_allocate(const fhegpu_context* context, size_t bytes, void** memory) {
  return create(memory, "memory", [&] { return context_of(context)->allocate(bytes, "a buffer"); });
}

void fhegpu_free(const fhegpu_context* context, void* memory) {
  if (context != nullptr) context->context->release(memory);
}

fhegpu_status fhegpu_copy(const fhegpu_context* context, void* target, const void* source,
                          size_t bytes, void* stream) {
  return status_of([&] {
    if (bytes > 0) {
      require_not_null(target, "target");
      require_not_null(source, "source");
    }
    context_of(context)->copy(target, source, bytes, stream);
  });
}

fhegpu_status fhegpu_synchronize(const fhegpu_context* context, void* stream) {
  return status_of([&] { context_of(context)->synchronize(stream); });
}
