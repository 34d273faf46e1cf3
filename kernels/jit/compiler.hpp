#pragma once

// Compiles a kernel at run time with NVRTC, from the headers that the library carries inside it.
// The library does not link to NVRTC: the first call here loads it, so a program that needs only
// precompiled kernels runs without it.

#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace fhegpu::kernels::jit {

/// A source file that cmake/EmbedFiles.cmake has compiled into the library.
struct EmbeddedFile {
  std::string_view path;  ///< A string literal, and so is `text`.
  std::string_view text;
};

/// Returns the headers that a Program may include, by their paths from the top of the project.
std::span<const EmbeddedFile> embedded_headers();

/// The source of one kernel.
struct Program {
  std::string source;
  std::string kernel;       ///< The C++ name of the kernel, with its template arguments.
  std::string description;  ///< What the kernel is, for messages. Without it, nothing is reported.
};

/// Returns why no kernel can be compiled for that compute capability, as a sentence without its
/// full stop, or an empty string if one can. The answer stays the same until the process ends.
std::string why_no_compiler(int compute_capability);

/// Returns a program's machine code as a cubin, from the user's cache if it is there. Throws
/// NoKernel if it cannot be compiled. Any number of threads may call this at once.
std::string machine_code(const Program& program, int compute_capability);

/// Returns the program's kernel for launch_kernel(), on any GPU of that compute capability. It is
/// loaded only once, and stays loaded until the process ends, since a CUDA graph may refer to it.
const void* loaded_kernel(const Program& program, int compute_capability);

using Reporter = std::function<void(std::string_view description)>;

/// Has `report` called with a program's description before each compilation, which takes seconds.
/// No other thread may be making a plan meanwhile.
void report_compilations(const Reporter& report);

}  // namespace fhegpu::kernels::jit
