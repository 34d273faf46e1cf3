#include "kernels/api/c_calls.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

namespace fhegpu::kernels {
namespace {

/// Returns a status that points to this thread's copy of `message`, cut to 511 bytes. The copy is
/// in a fixed array, since allocating could throw again.
fhegpu_status failure(fhegpu_code code, const char* message) noexcept {
  thread_local std::array<char, 512> text;
  std::snprintf(text.data(), text.size(), "%s", message);
  return {code, text.data()};
}

std::string because(const char* why) { return why == nullptr ? "" : std::string(", since ") + why; }

}  // namespace

fhegpu_status status_of_current_exception() noexcept {
  try {
    throw;
  } catch (const InvalidArgument& error) {
    return failure(FHEGPU_INVALID_ARGUMENT, error.what());
  } catch (const NoKernel& error) {
    return failure(FHEGPU_UNSUPPORTED, error.what());
  } catch (const OutOfMemory& error) {
    return failure(FHEGPU_OUT_OF_MEMORY, error.what());
  } catch (const std::bad_alloc&) {
    return failure(FHEGPU_OUT_OF_MEMORY, "too little host memory");
  } catch (const std::exception& error) {
    return failure(FHEGPU_FAILED, error.what());
  }
}

void throw_if_failed(fhegpu_status status) {
  if (status.code == FHEGPU_INVALID_ARGUMENT) throw InvalidArgument(status.message);
  if (status.code == FHEGPU_UNSUPPORTED) throw NoKernel(status.message);
  if (status.code == FHEGPU_OUT_OF_MEMORY) throw OutOfMemory(status.message);
  if (status.code != FHEGPU_OK) throw Failure(status.message);
}

void require_not_null(const void* pointer, const char* name) {
  if (pointer == nullptr) throw InvalidArgument(name, ": is null");
}

void require_range(const char* name, u64 value, u64 least, u64 most, const char* why) {
  if (value >= least && value <= most) return;
  throw InvalidArgument(name, ": is ", value, "; expected ", least, " to ", most, because(why));
}

void require_power_of_two(const char* name, u64 value, u64 least, u64 most, const char* why) {
  if (value >= least && value <= most && std::has_single_bit(value)) return;
  throw InvalidArgument(name, ": is ", value, "; expected a power of two from ", least, " to ",
                        most, because(why));
}

size_t total_bytes(const char* name, size_t count, size_t item_bytes) {
  if (u128{count} * item_bytes >= u128{1} << 63) {
    throw InvalidArgument(name, ": ", count, " items of ", item_bytes, " bytes pass 2^63 bytes");
  }
  return count * item_bytes;
}

void read_sized(const void* given, const char* name, size_t first_version_bytes,
                std::span<std::byte> known) {
  const size_t size = *static_cast<const size_t*>(given);
  if (size < first_version_bytes || size > kLargestStruct) {
    throw InvalidArgument(name, ".struct_size: is ", size, "; set it to the struct's sizeof");
  }
  const std::span bytes(static_cast<const std::byte*>(given), size);
  const size_t common = std::min(size, known.size());
  if (std::ranges::any_of(bytes.subspan(common), [](std::byte b) { return b != std::byte{}; })) {
    throw NoKernel(name, ": it sets a member that is newer than this library, " FHEGPU_VERSION);
  }
  std::ranges::copy(bytes.first(common), known.begin());
}

void write_sized(std::span<const std::byte> known, void* target, const char* name) {
  require_not_null(target, name);
  const size_t size = *static_cast<const size_t*>(target);
  require_range((std::string(name) + ".struct_size").c_str(), size, known.size(), kLargestStruct,
                "it must be the struct's sizeof");
  const auto members = std::span(static_cast<std::byte*>(target), size).subspan(sizeof(size));
  std::ranges::fill(members, std::byte{});
  std::ranges::copy(known.subspan(sizeof(size)), members.begin());
}

}  // namespace fhegpu::kernels
