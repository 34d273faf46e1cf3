#pragma once

// Checks the arrays that a caller passes to a run of the C interface, before any kernel starts, and
// turns them into the typed views that the kernels take.

#include "kernels/api/c_calls.hpp"
#include "kernels/core/parameter_set.hpp"

namespace fhegpu::kernels {

/// Checks the arrays of one run. Each is checked by itself, for its size, its alignment and whether
/// the context can access it, and against those before it: an array that is written may overlap no
/// other. Every function throws InvalidArgument, with a message that starts with the array's name.
///
/// An array of ciphertexts consists of "rows" of `row_words` words, and may come with indices that
/// pick a row for each item of the batch. The indices' values are checked only on the host.
class ArrayChecks {
 public:
  /// Checks a run on `count` ciphertexts of a set, whose index arrays hold values of `index_width`.
  ArrayChecks(const Context& context, size_t count, const ParameterSet& set, WordWidth index_width);
  /// Checks a run whose arrays hold no ciphertexts, and so are all whole().
  explicit ArrayChecks(const Context& context) : context_(context) {}

  LweInputs inputs(const fhegpu_input& array, size_t row_words);
  /// Checks a bootstrap's tables. An array of exactly one row, without indices, serves every item.
  GlweInputs tables(const fhegpu_input& array, size_t row_words);
  LweOutputs outputs(const fhegpu_output& array, size_t row_words);
  /// Checks the outputs of an operation on the 64-bit torus that takes no indices for them.
  u64* outputs_in_order(const fhegpu_output& array, size_t row_words);
  Scratch scratch(const fhegpu_workspace& workspace, size_t needed_bytes);

  /// Checks an input that is not made of rows and takes no indices. The run reads its first
  /// `needed_bytes`.
  const void* whole(const char* name, const fhegpu_input& array, size_t needed_bytes,
                    size_t alignment = sizeof(u64));
  /// Checks an output that is not made of rows and takes no indices. The run writes its first
  /// `needed_bytes`.
  void* whole(const char* name, const fhegpu_output& array, size_t needed_bytes,
              size_t alignment = sizeof(u64));

  /// Sets the number of items for the arrays that are checked from here on.
  void set_count(size_t count) { count_ = count; }
  /// Lets outputs overlap inputs, for an operation that has read all its inputs before it writes an
  /// output.
  void allow_outputs_over_inputs() { outputs_may_overlap_inputs_ = true; }
  /// Lets arrays lie in the host's pageable memory, for a GPU operation that copies them itself.
  void allow_host_memory() { host_memory_ = HostMemory::kAllowed; }

 private:
  /// What a run does with an array. kOtherRead is for tables and indices, which no output may ever
  /// overlap.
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

  /// A kind of ciphertext of the set, which a caller might pass in place of another.
  struct RowKind {
    const char* name;
    size_t words;
  };

  [[nodiscard]] u8 index_step() const { return index_width_ == WordWidth::k64 ? 2 : 1; }
  void require_rows_of(const char* name, const fhegpu_input& array, size_t row_words) const;
  void add_rows(Names names, Role role, const fhegpu_input& array, size_t row_words);
  void add_whole(const char* name, Role role, const fhegpu_input& array, size_t needed_bytes,
                 size_t alignment);
  /// Checks an array's address and its overlap with the earlier arrays, and remembers its extent.
  void add(const char* name, Role role, const void* data, size_t bytes, size_t alignment);
  /// Checks that every index is below `rows`, and that no two outputs share a row.
  void check_index_values(Names names, Role role, const u32* indices, size_t rows) const;

  const Context& context_;
  size_t count_ = 0;
  WordWidth width_ = WordWidth::k64;
  WordWidth index_width_ = WordWidth::k32;
  std::vector<RowKind> row_kinds_;
  bool outputs_may_overlap_inputs_ = false;
  HostMemory host_memory_ = HostMemory::kRefused;
  std::vector<Extent> extents_;
};

}  // namespace fhegpu::kernels
