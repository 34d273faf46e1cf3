#pragma once

#include "kernels/api/c_calls.hpp"

namespace fhegpu::kernels {

/// Checks the arrays of one run: each by itself, and against those before it for overlap. Every
/// function throws InvalidArgument, with a message that starts with the array's name.
class ArrayChecks {
 public:
  /// `count` is the number of items in the batch, and `width` that of its ciphertexts' words.
  ArrayChecks(const Context& context, size_t count, WordWidth width = WordWidth::k64)
      : context_(context), count_(count), width_(width) {}

  LweInputs inputs(const fhegpu_input& array, size_t row_words);
  GlweInputs tables(const fhegpu_input& array, size_t row_words);
  LweOutputs outputs(const fhegpu_output& array, size_t row_words);
  Scratch scratch(const fhegpu_workspace& workspace, size_t needed_bytes);

  // These two are for an array that takes no indices, of which a run uses `needed_bytes`.
  const void* whole(const char* name, const fhegpu_input& array, size_t needed_bytes,
                    size_t alignment = sizeof(u64));
  void* whole(const char* name, const fhegpu_output& array, size_t needed_bytes,
              size_t alignment = sizeof(u64));

  /// For the arrays that follow, if they have another number of items.
  void set_count(size_t count) { count_ = count; }
  /// For an operation that has read all its inputs before it writes an output.
  void allow_outputs_over_inputs() { outputs_may_overlap_inputs_ = true; }
  /// For an operation that copies whole arrays from and to the host itself.
  void allow_host_memory() { takes_host_memory_ = true; }

 private:
  enum class Role : u8 { kInputs, kOtherRead, kOutputs, kScratch };

  /// The part of an array that a run may access.
  struct Extent {
    const char* name;
    Role role;
    std::uintptr_t start;
    size_t bytes;

    [[nodiscard]] bool is_written() const {
      return role == Role::kOutputs || role == Role::kScratch;
    }
  };

  /// The names of an array of rows and of its indices.
  struct Names {
    const char* rows;
    const char* indices;
  };

  void add_rows(Names names, Role role, const fhegpu_input& array, size_t row_words);
  void add_whole(const char* name, Role role, const fhegpu_input& array, size_t needed_bytes,
                 size_t alignment);
  void add(const char* name, Role role, const void* data, size_t bytes, size_t alignment);
  void check_index_values(Names names, Role role, const u32* indices, size_t rows) const;

  const Context& context_;
  size_t count_;
  WordWidth width_;
  bool outputs_may_overlap_inputs_ = false;
  bool takes_host_memory_ = false;
  std::vector<Extent> extents_;
};

}  // namespace fhegpu::kernels
