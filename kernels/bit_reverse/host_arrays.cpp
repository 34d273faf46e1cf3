#include "kernels/bit_reverse/bit_reverse.hpp"
#include "kernels/runtime/buffer.hpp"

namespace fhegpu::kernels {
namespace {

bool is_on_host(const void* pointer) {
  const cudaMemoryType type = attributes_of(pointer).type;
  return type == cudaMemoryTypeUnregistered || type == cudaMemoryTypeHost;
}

}  // namespace

void bit_reverse_anywhere(const BitReversalShape& shape, const void* input, void* output,
                          Scratch scratch, StreamView stream) {
  const size_t bytes = shape.bytes();
  if (bytes == 0) return;
  const auto* from = static_cast<const std::byte*>(input);
  auto* const to = static_cast<std::byte*>(output);

  std::byte* const on_device = is_on_host(to) ? scratch.take<std::byte>(bytes) : to;
  if (is_on_host(from)) {
    copy_async(on_device, from, bytes, stream);
    from = on_device;
  }
  bit_reverse(shape, from, on_device, stream);
  if (on_device != to) copy_async(to, on_device, bytes, stream);
}

}  // namespace fhegpu::kernels
