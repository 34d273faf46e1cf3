#include "kernels/jit/compiler.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>
#include <vector>

#include <dlfcn.h>
#include <nvrtc.h>

#include "kernels/jit/cache.hpp"
#include "kernels/runtime/stream.hpp"

namespace fhegpu::kernels::jit {
namespace {

/// A kernel takes 50 to 500 kB, so the cache holds a thousand or so.
constexpr size_t kMostCacheBytes = size_t{256} << 20;

/// NVRTC, as far as this file uses it. Its interface is stable within a major version of CUDA, and
/// a driver that runs this build also runs the machine code of any NVRTC of that version.
class Nvrtc {
 public:
  /// Returns the process's one copy, which the first call loads. Throws NoKernel if that fails.
  static const Nvrtc& get() {
    static const Nvrtc loaded;
    return loaded;
  }

  /// Returns a text that differs between releases of NVRTC. nvrtcVersion() leaves out the patch
  /// level, so this adds the size of the library's file.
  [[nodiscard]] std::string identity() const {
    int major = 0;
    int minor = 0;
    get_version_(&major, &minor);
    Dl_info library{};
    dladdr(reinterpret_cast<const void*>(get_version_), &library);
    std::error_code ignored;
    return std::to_string(major) + "." + std::to_string(minor) + " " +
           std::to_string(std::filesystem::file_size(library.dli_fname, ignored));
  }

  [[nodiscard]] std::string compile(const Program& program,
                                    const std::vector<std::string>& options) const {
    std::vector<const char*> names;
    std::vector<const char*> texts;
    for (const EmbeddedFile& file : embedded_headers()) {
      // NOLINTBEGIN(bugprone-suspicious-stringview-data-usage): both are string literals.
      names.push_back(file.path.data());
      texts.push_back(file.text.data());
      // NOLINTEND(bugprone-suspicious-stringview-data-usage)
    }
    for (const char* standard :
         {"algorithm", "bit", "cmath", "cstddef", "cstdint", "type_traits", "vector"}) {
      names.push_back(standard);
      texts.push_back("#include \"kernels/jit/standard_library.cuh\"\n");
    }
    const auto require = [&](nvrtcResult status, const std::string& log = {}) {
      if (status == NVRTC_SUCCESS) return;
      throw NoKernel("NVRTC could not compile ",
                     program.description.empty() ? "anything" : program.description, ": ",
                     describe_(status), log.empty() ? "" : "\n", log.c_str());
    };

    nvrtcProgram handle = nullptr;
    require(create_(&handle, program.source.c_str(), "instance.cu", static_cast<int>(names.size()),
                    texts.data(), names.data()));
    const std::unique_ptr<nvrtcProgram, decltype(destroy_)> owner(&handle, destroy_);
    // Naming the kernel instantiates its template.
    require(add_name_(handle, program.kernel.c_str()));
    std::vector<const char*> arguments;
    std::ranges::transform(options, std::back_inserter(arguments), &std::string::c_str);
    const nvrtcResult status =
        compile_(handle, static_cast<int>(arguments.size()), arguments.data());

    const auto output = [&](auto get_size, auto get_bytes) {
      size_t size = 0;
      require(get_size(handle, &size));
      std::string bytes(size, '\0');
      require(get_bytes(handle, bytes.data()));
      return bytes;
    };
    require(status, output(get_log_size_, get_log_));
    return output(get_cubin_size_, get_cubin_);
  }

 private:
  static void* open_library() {
    const std::string name = "libnvrtc.so." + std::to_string(CUDART_VERSION / 1000);
    void* const library = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
    // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the message for each thread.
    if (library == nullptr) throw NoKernel("NVRTC could not be loaded: ", dlerror());
    return library;
  }

  /// Returns the function called `name`, whose declaration in nvrtc.h has the type `Function`.
  template <class Function>
  Function* find(const char* name) const {
    void* const function = dlsym(library_, name);
    if (function == nullptr) throw NoKernel("NVRTC lacks the function ", name);
    return reinterpret_cast<Function*>(function);
  }

  void* library_ = open_library();
// NOLINTBEGIN(bugprone-macro-parentheses): the second argument is a name that is being declared.
#define FHEGPU_NVRTC_FUNCTION(function, member) \
  decltype(&(function)) member = find<decltype(function)>(#function)
  // NOLINTEND(bugprone-macro-parentheses)
  FHEGPU_NVRTC_FUNCTION(nvrtcVersion, get_version_);
  FHEGPU_NVRTC_FUNCTION(nvrtcGetErrorString, describe_);
  FHEGPU_NVRTC_FUNCTION(nvrtcCreateProgram, create_);
  FHEGPU_NVRTC_FUNCTION(nvrtcDestroyProgram, destroy_);
  FHEGPU_NVRTC_FUNCTION(nvrtcAddNameExpression, add_name_);
  FHEGPU_NVRTC_FUNCTION(nvrtcCompileProgram, compile_);
  FHEGPU_NVRTC_FUNCTION(nvrtcGetProgramLogSize, get_log_size_);
  FHEGPU_NVRTC_FUNCTION(nvrtcGetProgramLog, get_log_);
  FHEGPU_NVRTC_FUNCTION(nvrtcGetCUBINSize, get_cubin_size_);
  FHEGPU_NVRTC_FUNCTION(nvrtcGetCUBIN, get_cubin_);
#undef FHEGPU_NVRTC_FUNCTION
};

Reporter& reporter() {
  static Reporter report;
  return report;
}

/// Returns a digest of all the embedded headers.
const std::string& headers_digest() {
  static const std::string digest = [] {
    std::string all;
    for (const EmbeddedFile& file : embedded_headers()) all.append(file.path).append(file.text);
    return sha256(all);
  }();
  return digest;
}

}  // namespace

std::string why_no_compiler(int compute_capability) {
  static std::mutex mutex;
  static std::map<int, std::string> answers;
  const std::scoped_lock lock(mutex);
  const auto [answer, is_new] = answers.try_emplace(compute_capability);
  if (!is_new) return answer->second;
  // A compilation also shows whether NVRTC knows the architecture, and finds its own other files.
  try {
    machine_code({"__global__ void empty() {}", "empty", {}}, compute_capability);
  } catch (const NoKernel& error) {
    answer->second = error.what();
  }
  return answer->second;
}

std::string machine_code(const Program& program, int compute_capability) {
  const Nvrtc& nvrtc = Nvrtc::get();
  // The headers also have functions for the host alone, which NVRTC refuses unless it may take them
  // for the device's. It compiles none that the kernel does not call.
  const std::vector<std::string> options{
      "--gpu-architecture=sm_" + std::to_string(compute_capability), "--std=c++20",
      "--device-as-default-execution-space", "--device-int128", "--minimal"};
  std::string key = headers_digest() + nvrtc.identity() + program.source + program.kernel;
  for (const std::string& option : options) key += option;

  const Cache cache = Cache::of_user("kernels", kMostCacheBytes);
  if (std::optional<std::string> cubin = cache.read(key)) return *std::move(cubin);
  if (reporter() && !program.description.empty()) reporter()(program.description);
  std::string cubin = nvrtc.compile(program, options);
  // If this fails, the next process compiles the kernel again.
  std::ignore = cache.write(key, cubin);
  return cubin;
}

const void* loaded_kernel(const Program& program, int compute_capability) {
  // Each kernel has a mutex of its own, so that threads compile different ones at the same time.
  struct Slot {
    std::mutex mutex;
    cudaKernel_t kernel = nullptr;
  };
  static std::mutex slots_mutex;
  static std::map<std::pair<std::string, int>, Slot> slots;
  Slot& slot = [&]() -> Slot& {
    const std::scoped_lock lock(slots_mutex);
    return slots[{program.source + program.kernel, compute_capability}];
  }();

  const std::scoped_lock lock(slot.mutex);
  if (slot.kernel == nullptr) {
    const std::string cubin = machine_code(program, compute_capability);
    cudaLibrary_t library = nullptr;
    check(cudaLibraryLoadData(&library, cubin.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
          "load a compiled kernel");
    check(cudaLibraryEnumerateKernels(&slot.kernel, 1, library), "find a compiled kernel");
  }
  return slot.kernel;
}

void report_compilations(const Reporter& report) { reporter() = report; }

}  // namespace fhegpu::kernels::jit
