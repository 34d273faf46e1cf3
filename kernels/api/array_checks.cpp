#include "kernels/api/array_checks.hpp"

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

LweInputs ArrayChecks::inputs(const fhegpu_input& array, size_t row_words) {
  add_rows({"inputs", "inputs.indices"}, Role::kInputs, array, row_words);
  return {array.data, row_words, array.indices, width_};
}

GlweInputs ArrayChecks::tables(const fhegpu_input& array, size_t row_words) {
  if (array.indices == nullptr && array.bytes == row_words * bytes_of(width_)) {
    add_whole("tables", Role::kOtherRead, array, array.bytes, bytes_of(width_));
    return {.words = array.data, .stride = 0, .width = width_};  // Every item reads the one table.
  }
  add_rows({"tables", "tables.indices"}, Role::kOtherRead, array, row_words);
  return {array.data, row_words, array.indices, width_};
}

LweOutputs ArrayChecks::outputs(const fhegpu_output& array, size_t row_words) {
  add_rows({"outputs", "outputs.indices"}, Role::kOutputs, as_input(array), row_words);
  return {array.data, row_words, array.indices, width_};
}

Scratch ArrayChecks::scratch(const fhegpu_workspace& workspace, size_t needed_bytes) {
  constexpr const char* kName = "workspace.scratch";
  require_bytes(kName, workspace.scratch_bytes, needed_bytes);
  add(kName, Role::kScratch, workspace.scratch, needed_bytes, kScratchAlignment);
  if (needed_bytes > 0) context_.require_accessible(workspace.scratch, kName);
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

void ArrayChecks::add_rows(Names names, Role role, const fhegpu_input& array, size_t row_words) {
  const size_t row_bytes = row_words * bytes_of(width_);
  if (array.indices == nullptr) {
    if (array.index_count > 0) throw InvalidArgument(names.indices, ": is null, but has a count");
    return add_whole(names.rows, role, array, count_ * row_bytes, bytes_of(width_));
  }
  if (array.index_count < count_) {
    throw InvalidArgument(names.indices, ": has ", array.index_count,
                          " values, but the plan is for ", count_);
  }
  if (count_ == 0) return;
  // Items may share a row that is read, but each writes one of its own.
  require_bytes(names.rows, array.bytes, (role == Role::kOutputs ? count_ : 1) * row_bytes);
  add(names.rows, role, array.data, array.bytes, bytes_of(width_));
  add(names.indices, Role::kOtherRead, array.indices, count_ * sizeof(u32), sizeof(u32));
  context_.require_accessible(array.data, names.rows);
  context_.require_accessible(array.indices, names.indices);
  if (!context_.gpu()) check_index_values(names, role, array.indices, array.bytes / row_bytes);
}

void ArrayChecks::add_whole(const char* name, Role role, const fhegpu_input& array,
                            size_t needed_bytes, size_t alignment) {
  if (array.indices != nullptr) throw InvalidArgument(name, ": takes no indices here");
  require_bytes(name, array.bytes, needed_bytes);
  add(name, role, array.data, needed_bytes, alignment);
  if (needed_bytes > 0 && !takes_host_memory_) context_.require_accessible(array.data, name);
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
    const u32 row = indices[item];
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
