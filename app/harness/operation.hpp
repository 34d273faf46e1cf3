#pragma once

#include "app/harness/inspection.hpp"

namespace fhegpu {

/// One task, and how to judge it. `verify` and `bench` run the same cases.
class Case {
 public:
  virtual ~Case() = default;

  [[nodiscard]] virtual const Task& task() const = 0;
  [[nodiscard]] virtual Work work() const = 0;
  /// Judges a job that has run the task. Throws WrongResult.
  virtual void check(const Job& job, Inspection& inspection) = 0;
};

/// Holds a case's task under its own type.
template <class SpecificTask>
class CaseOf : public Case {
 public:
  [[nodiscard]] const Task& task() const final { return task_; }

 protected:
  SpecificTask& spec() { return std::get<SpecificTask>(task_); }
  [[nodiscard]] const SpecificTask& spec() const { return std::get<SpecificTask>(task_); }

 private:
  Task task_{SpecificTask{}};
};

inline constexpr size_t kLargestBatch = size_t{1} << 20;

/// The user's choice of cases. What is empty is left to each operation.
struct Selection {
  Purpose purpose = Purpose::kVerify;
  bool on_gpu = false;
  std::vector<size_t> batches{};
  std::vector<std::string> kinds{};
  std::vector<int> log_sizes{};
  std::vector<size_t> element_bytes{};
  bool in_place = false;
  bool thorough = false;  ///< Adds the large cases.

  [[nodiscard]] bool names_a_size() const {
    return !log_sizes.empty() || !element_bytes.empty() || in_place;
  }
};

enum class Uses : std::uint8_t { kNoKeys, kKeys, kBootstrap };

struct Operation {
  std::string_view name;
  Uses uses;
  /// The values of `--kind` that it has.
  std::span<const std::string_view> kinds;
  /// `set` is null if it uses no keys.
  std::vector<CaseId> (*cases)(const Selection& selection, const Parameters* set);
  std::unique_ptr<Case> (*make)(const CaseId& id, const SharedKeys& keys, Seed seed);
};

}  // namespace fhegpu
