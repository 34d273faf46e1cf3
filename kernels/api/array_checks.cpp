#include "kernels/api/array_checks.hpp"

#include <algorithm>
#include <cstring>
#include <sstream>

namespace fhegpu::kernels {
namespace {

constexpr size_t kScratchAlignment = 16;

fhegpu_input as_input(const fhegpu_output& array) {
  return {array.data, array.bytes, array.indices, array.index_count};
}

void require_bytes(const char* name, size_t bytes, size_t needed) {
  if (bytes < needed) throw InvalidArgument(name, ": has ", bytes, " bytes, but needs ", needed);
}

}  // namespace

ArrayChecks::ArrayChecks(const Context& context, size_t count, const ParameterSet& set,
                         WordWidth index_width)
    : context_(context),
      count_(count),
      width_(set.word_width()),
      index_width_(index_width),
      row_kinds_{{"large LWEs", set.large_words()}, {"GLWEs", set.bootstrap.glwe_words()}} {
  // A plan that never meets the small key has a placeholder of 1 for its dimension.
  if (set.bootstrap.lwe_dimension > 1) row_kinds_.push_back({"small LWEs", set.small_words()});
}

LweInputs ArrayChecks::inputs(const fhegpu_input& array, size_t row_words) {
  add_rows({"inputs", "inputs.indices"}, Role::kInputs, array, row_words);
  return {array.data, row_words, array.indices, width_, index_step()};
}

GlweInputs ArrayChecks::tables(const fhegpu_input& array, size_t row_words) {
  if (array.indices == nullptr && array.bytes == row_words * bytes_of(width_)) {
    add_whole("tables", Role::kOtherRead, array, array.bytes, bytes_of(width_));
    return {.words = array.data, .stride = 0, .width = width_};  // Every item reads the one table.
  }
  add_rows({"tables", "tables.indices"}, Role::kOtherRead, array, row_words);
  return {array.data, row_words, array.indices, width_, index_step()};
}

LweOutputs ArrayChecks::outputs(const fhegpu_output& array, size_t row_words) {
  add_rows({"outputs", "outputs.indices"}, Role::kOutputs, as_input(array), row_words);
  return {array.data, row_words, array.indices, width_, index_step()};
}

u64* ArrayChecks::outputs_in_order(const fhegpu_output& array, size_t row_words) {
  if (array.indices != nullptr) throw InvalidArgument("outputs: takes no indices here");
  return static_cast<u64*>(outputs(array, row_words).words);
}

Scratch ArrayChecks::scratch(const fhegpu_workspace& workspace, size_t needed_bytes) {
  constexpr const char* kName = "workspace.scratch";
  require_bytes(kName, workspace.scratch_bytes, needed_bytes);
  add(kName, Role::kScratch, workspace.scratch, needed_bytes, kScratchAlignment);
  if (needed_bytes > 0)
    context_.require_accessible(workspace.scratch, needed_bytes, kName, HostMemory::kRefused);
  return Scratch({static_cast<std::byte*>(workspace.scratch), needed_bytes});
}

const void* ArrayChecks::whole(const char* name, const fhegpu_input& array, size_t needed_bytes,
                               size_t alignment) {
  add_whole(name, Role::kInputs, array, needed_bytes, alignment);
  return array.data;
}

void* ArrayChecks::whole(const char* name, const fhegpu_output& array, size_t needed_bytes,
                         size_t alignment) {
  add_whole(name, Role::kOutputs, as_input(array), needed_bytes, alignment);
  return array.data;
}

/// Throws if an array seems to hold another kind of ciphertext than rows of `row_words`, such as
/// large LWEs in place of small ones, and names the likely kind.
///
/// Such an array is often large enough, so only its exact size gives it away: except by chance,
/// that is not a whole number of the right rows. In case of that chance, an array without indices
/// is also refused if its size is exactly one batch of another kind.
void ArrayChecks::require_rows_of(const char* name, const fhegpu_input& array,
                                  size_t row_words) const {
  const size_t word_bytes = bytes_of(width_);
  const size_t row_bytes = row_words * word_bytes;
  const bool has_indices = array.indices != nullptr;
  const auto bytes_of_row = [&](const RowKind& kind) { return kind.words * word_bytes; };
  auto likelier = row_kinds_.end();
  if (array.bytes % row_bytes == 0) {
    likelier = std::ranges::find_if(row_kinds_, [&](const RowKind& kind) {
      return kind.words != row_words && array.bytes == count_ * bytes_of_row(kind);
    });
    if (has_indices || likelier == row_kinds_.end()) return;
  } else {
    likelier = std::ranges::find_if(
        row_kinds_, [&](const RowKind& kind) { return array.bytes % bytes_of_row(kind) == 0; });
    // The array is refused either way. If it fits no kind and is too small, that is the better
    // cause.
    if (!has_indices && likelier == row_kinds_.end())
      require_bytes(name, array.bytes, count_ * row_bytes);
  }

  const auto expected = std::ranges::find(row_kinds_, row_words, &RowKind::words);
  std::ostringstream found;
  if (likelier == row_kinds_.end()) {
    found << "no whole number of rows";
  } else {
    found << array.bytes / bytes_of_row(*likelier) << " " << likelier->name;
  }
  throw InvalidArgument(name, ": has ", array.bytes, " bytes, which is ", found.str(),
                        "; expected ", expected == row_kinds_.end() ? "rows" : expected->name,
                        " of ", row_words, " words of ", word_bytes, " bytes");
}

void ArrayChecks::add_rows(Names names, Role role, const fhegpu_input& array, size_t row_words) {
  const size_t row_bytes = row_words * bytes_of(width_);
  if (array.indices == nullptr) {
    if (array.index_count > 0) throw InvalidArgument(names.indices, ": is null, but has a count");
    const size_t needed_bytes = total_bytes(names.rows, count_, row_bytes);
    if (count_ > 0 && array.bytes > 0) require_rows_of(names.rows, array, row_words);
    return add_whole(names.rows, role, array, needed_bytes, bytes_of(width_));
  }
  if (array.index_count < count_) {
    throw InvalidArgument(names.indices, ": has ", array.index_count,
                          " values, but the plan is for ", count_);
  }
  if (count_ == 0) return;
  require_rows_of(names.rows, array, row_words);
  // Items may share a row that is read, but each writes one of its own.
  require_bytes(names.rows, array.bytes, (role == Role::kOutputs ? count_ : 1) * row_bytes);
  add(names.rows, role, array.data, array.bytes, bytes_of(width_));
  const size_t index_bytes = bytes_of(index_width_);
  add(names.indices, Role::kOtherRead, array.indices, count_ * index_bytes, index_bytes);
  context_.require_accessible(array.data, array.bytes, names.rows, host_memory_);
  context_.require_accessible(array.indices, count_ * index_bytes, names.indices, host_memory_);
  if (!context_.gpu()) check_index_values(names, role, array.indices, array.bytes / row_bytes);
}

void ArrayChecks::add_whole(const char* name, Role role, const fhegpu_input& array,
                            size_t needed_bytes, size_t alignment) {
  if (array.indices != nullptr) throw InvalidArgument(name, ": takes no indices here");
  require_bytes(name, array.bytes, needed_bytes);
  add(name, role, array.data, needed_bytes, alignment);
  if (needed_bytes > 0) context_.require_accessible(array.data, needed_bytes, name, host_memory_);
}

void ArrayChecks::add(const char* name, Role role, const void* data, size_t bytes,
                      size_t alignment) {
  if (bytes == 0) return;
  require_not_null(data, name);
  const Extent added{name, role, reinterpret_cast<std::uintptr_t>(data), bytes};
  if (added.start % alignment != 0) {
    throw InvalidArgument(name, ": is not aligned to ", alignment, " bytes");
  }
  for (const Extent& other : extents_) {
    if (!added.is_written() && !other.is_written()) continue;
    if (outputs_may_overlap_inputs_ && role == Role::kOutputs && other.role == Role::kInputs) {
      continue;
    }
    if (added.start < other.start + other.bytes && other.start < added.start + added.bytes) {
      throw InvalidArgument(name, ": overlaps ", other.name);
    }
  }
  extents_.push_back(added);
}

void ArrayChecks::check_index_values(Names names, Role role, const u32* indices,
                                     size_t rows) const {
  std::vector<bool> is_written(role == Role::kOutputs ? rows : 0);
  for (size_t item = 0; item < count_; ++item) {
    u64 row = 0;
    std::memcpy(&row, indices + item * index_step(), bytes_of(index_width_));
    if (row >= rows) {
      throw InvalidArgument(names.indices, "[", item, "]: is ", row, ", but ", names.rows, " has ",
                            rows, " rows");
    }
    if (role != Role::kOutputs) continue;
    if (is_written[row]) throw InvalidArgument(names.indices, ": two items write row ", row);
    is_written[row] = true;
  }
}

}  // namespace fhegpu::kernels
