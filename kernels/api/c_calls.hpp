#pragma once

// The helpers with which the functions of the C interface (fhegpu/fhegpu.h) are written. They check
// arguments, read structs from callers that were compiled against another version of the header,
// and turn exceptions into a status, since none may reach a C caller.

#include "fhegpu/fhegpu.h"
#include "kernels/api/context.hpp"
#include "kernels/core/float_environment.hpp"

namespace fhegpu::kernels {

/// Returns the status for the exception that is being handled. Its message stays valid until the
/// calling thread's next failure.
fhegpu_status status_of_current_exception() noexcept;

/// Throws the exception for a status other than FHEGPU_OK. It is for a C function that calls
/// another.
void throw_if_failed(fhegpu_status status);

/// Runs call(), the body of a C function, in the default floating-point environment. Returns
/// FHEGPU_OK, or the status for what it throws.
template <class Call>
fhegpu_status status_of(Call call) noexcept {
  const DefaultFloatEnvironment environment;
  try {
    call();
    return {FHEGPU_OK, ""};
  } catch (...) {
    return status_of_current_exception();
  }
}

// The four checks below throw InvalidArgument, with a message that starts with `name`. A range
// includes both ends, and a `why` that is not null ends the message as ", since <why>".

void require_not_null(const void* pointer, const char* name);
void require_range(const char* name, u64 value, u64 least, u64 most, const char* why = nullptr);
void require_power_of_two(const char* name, u64 value, u64 least, u64 most,
                          const char* why = nullptr);
/// Returns count * item_bytes, which must be below 2^63.
size_t total_bytes(const char* name, size_t count, size_t item_bytes);

/// The body of a C function that creates an `Object`. It stores in `*result` the pointer that
/// make() returns, or null if make() throws. `name` is what the C function calls
/// its parameter `result`, for the message if that pointer is null.
template <class Object, class Make>
fhegpu_status create(Object** result, const char* name, Make make) noexcept {
  return status_of([&] {
    require_not_null(static_cast<const void*>(result), name);
    *result = nullptr;
    *result = make();
  });
}

inline const SharedContext& context_of(const fhegpu_context* context) {
  require_not_null(context, "context");
  return context->context;
}

/// The largest `struct_size` that read_sized() accepts. A larger one suggests that the caller has
/// left that member uninitialized.
inline constexpr size_t kLargestStruct = 4096;

/// Copies the members that both the caller's version of a struct and `known` have. Throws
/// InvalidArgument for an impossible `struct_size`, and NoKernel if the caller has set a member
/// that this version lacks.
void read_sized(const void* given, const char* name, size_t first_version_bytes,
                std::span<std::byte> known);

/// Returns a caller's struct as this version of the library defines it. `Struct` is a struct of the
/// C interface that starts with `struct_size`. Members that the caller's version lacks are zero,
/// and a null pointer gives all zeros. The result has this version's `struct_size`, so it can be
/// passed to another C function. `first_version_bytes` is the struct's size when it was first
/// released, and never changes.
template <class Struct>
Struct read_sized(const Struct* given, const char* name, size_t first_version_bytes) {
  Struct known{};  // NOLINT(bugprone-invalid-enum-default-initialization): callers refuse a zero.
  if (given != nullptr) {
    read_sized(given, name, first_version_bytes, std::as_writable_bytes(std::span(&known, 1)));
  }
  known.struct_size = sizeof(Struct);
  return known;
}

/// Copies `known` into a caller's struct that starts with `struct_size`, which stays as it is. That
/// struct may be newer, and so larger, than this library's, and its further members become zero.
void write_sized(std::span<const std::byte> known, void* target, const char* name);

template <class Struct>
void write_sized(const Struct& known, Struct* target, const char* name) {
  write_sized(std::as_bytes(std::span(&known, 1)), static_cast<void*>(target), name);
}

}  // namespace fhegpu::kernels
