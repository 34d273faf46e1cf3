#pragma once

// What an operation gives the harness in order to be checked and timed. The operations themselves
// are in app/ops. From the command line to a result:
//
//   Selection    the user's choice of batches, kinds and sizes
//     |  Operation::cases() expands it for each parameter set
//   CaseId       the name of one case                                         case_id.hpp
//     |  the command adds the keys and a variant
//   PlannedCase  a case that is to run, whose inputs do not exist yet
//     |  Operation::make() draws the inputs from a seed
//   Case         a backends::Task, and the means to judge its output
//     |  Runner::run() runs the task on a backend, checks it and times it     runner.hpp
//   CaseResult   pass, fail or skipped, with a diff or a timing               result.hpp
//
// The operation decides what a right output is. The runner decides which calls are made, and looks
// for the faults that any operation can have, such as stray writes and stale results.

#include "app/harness/inspection.hpp"

namespace fhegpu::harness {

struct Call;

/// One task with its inputs, and how to judge its output. `verify` and `bench` run the same cases.
class Case {
 public:
  virtual ~Case() = default;

  [[nodiscard]] virtual const backends::Task& task() const = 0;
  /// Returns how much work one run of the job does, from which the rates of a timing follow.
  [[nodiscard]] virtual Work work(const backends::Job& job) const = 0;
  /// Judges a job that has run the task. Throws WrongResult if the output is wrong, or Unsupported
  /// if no output can be compared. It reports the strength of its check through
  /// Inspection::add_checked_bits().
  virtual void check(const backends::Job& job, Inspection& inspection) = 0;

  /// Is called after a wrong output, and describes a known mistake that would give that output, or
  /// returns an empty string. `previous` is the task of the call before, or null. The backend may
  /// be run again, to confirm a guess.
  [[nodiscard]] virtual std::string likely_cause(const backends::Job& /*job*/,
                                                 const backends::Task* /*previous*/,
                                                 Inspection& /*inspection*/) const {
    return {};
  }
  /// Is called after a wrong output of a first call. It runs the operation's stages one at a time,
  /// and throws WrongResult at the first that is wrong too.
  virtual void find_first_wrong_stage(const backends::Job& /*job*/, Inspection& /*inspection*/) {}
  /// Is called after a right output, and repeats the call under the conditions that the case's kind
  /// names. When it returns, `call` must be the last call that ran.
  virtual void stress(const Call& /*call*/, Inspection& /*inspection*/) {}
  /// Is called after a right output of a job that promises reproducible words, and throws
  /// WrongResult if other batches or streams break that promise. An operation whose output is
  /// compared word for word anyway has nothing to do here.
  virtual void check_reproducibility(const backends::Job& /*job*/, Inspection& /*inspection*/) {}
};

/// A base for cases, which holds the task and gives it to them, through specific_task(), under its
/// own type. SpecificTask is that type, such as backends::BootstrapTask.
template <class SpecificTask>
class CaseOf : public Case {
 public:
  [[nodiscard]] const backends::Task& task() const final { return task_; }

 protected:
  SpecificTask& specific_task() { return task_.as<SpecificTask>(); }
  [[nodiscard]] const SpecificTask& specific_task() const { return task_.as<SpecificTask>(); }

 private:
  backends::Task task_{SpecificTask{}};
};

/// The name under which results report a later call that differs from the first only in its inputs.
inline constexpr const char* kOtherInputsCall = "other inputs at the same addresses";

/// A call that `verify` makes after a case's first one, in the memory of the call before it.
/// Further calls find faults that one call cannot, such as state that a backend wrongly keeps
/// between calls.
struct FurtherCall {
  std::string name;  ///< Reported as the stage that failed, if the call does.
  /// Makes the call's case, given the task and the job of the call before it.
  std::function<std::unique_ptr<Case>(const backends::Task& previous,
                                      const backends::Job& previous_job)>
      make;
  /// Whether its inputs are to lie where the output of the call before it did.
  bool reads_previous_output = false;
  /// Whether its index arrays repeat an input or pick from larger arrays, which a plugin may
  /// refuse.
  bool has_general_indices = false;
  /// Whether it uses other keys than the case's, which is costly if they are large.
  bool replaces_keys = false;
};

inline constexpr size_t kLargestBatch = size_t{1} << 20;
/// A batch size, 2^16 + 3, that exposes 16-bit limits: neither the count nor the last indices fit
/// in 16 bits, or in a grid's y or z dimension. It is odd, so that the batch has index arrays.
inline constexpr size_t kPast16Bits = 65539;

/// How the command line chose the operations.
enum class Scope : std::uint8_t {
  kNamed,    ///< `--op`, `--kind` or an option of circuits names some.
  kAll,      ///< `--op all` names every operation and kind.
  kDefault,  ///< No option names one.
};

/// The user's choice of cases. For a list that is empty, each operation uses its own defaults.
struct Selection {
  Purpose purpose = Purpose::kVerify;
  bool on_gpu = false;
  std::vector<size_t> batches{};
  std::vector<std::string> kinds{};
  std::vector<int> log_sizes{};
  std::vector<size_t> element_bytes{};
  bool in_place = false;
  std::vector<int> bits{};
  std::vector<Word> bounds{};
  std::vector<std::string> netlists{};  ///< The files of `--circuit`.
  std::vector<size_t> streams{};
  bool thorough = false;  ///< Whether the large cases are added.
  Scope scope = Scope::kNamed;
  BackendTraits backend{};

  [[nodiscard]] bool names_a_size() const {
    return !log_sizes.empty() || !element_bytes.empty() || in_place;
  }
  [[nodiscard]] bool names_a_circuit_option() const {
    return !bits.empty() || !bounds.empty() || !netlists.empty();
  }
};

/// What an operation needs: no keys, a set's keys, or a set's keys and a bootstrap.
enum class Uses : std::uint8_t { kNoKeys, kKeys, kBootstrap };

/// Makes the case that `id` names, with inputs that are drawn from `seed`.
using MakeCase = std::unique_ptr<Case> (*)(const CaseId& id, const SharedKeys& keys, Seed seed);

/// One row of the table of operations, app/ops/operations.hpp. It holds all that the commands need
/// to know of an operation.
struct Operation {
  std::string_view name;  ///< The value of `--op`.
  Uses uses;
  /// The values of `--kind` that the operation has.
  std::span<const std::string_view> kinds{};
  /// Lists its cases for a selection and a set, which is null if it uses no keys. The operation's
  /// default batches and sizes are in this function.
  std::vector<CaseId> (*cases)(const Selection& selection, const Parameters* set);
  MakeCase make;
  /// Lists the calls that `verify` makes after a case's first one. Null if there are none.
  std::vector<FurtherCall> (*further_calls)(const CaseId& id, const SharedKeys& keys, Seed seed,
                                            bool on_gpu) = nullptr;
  /// Whether `bench` or `noise` runs it when no option names an operation. `verify` always does.
  bool measured_by_default = true;
  /// Returns the bytes of the companion key that the operation uses. Null if it uses none.
  size_t (*companion_key_bytes)(const Parameters& set) = nullptr;
  /// The explanation for a user who names the operation and gets no case of it.
  std::string_view needs = "it needs a kind or size that it has";
};

/// A case that a run is to make. It holds no inputs, so a run can list all of its cases cheaply.
struct PlannedCase {
  const Operation* operation;
  CaseId id;
  SharedKeys keys;            ///< Null if the operation uses no keys.
  std::string variant;        ///< Empty to leave the choice to the backend.
  bool asked_for;             ///< Whether the user named it, so that skipping it is a failure.
  std::string replay;         ///< The command that repeats this case.
  std::string why_skipped{};  ///< If it is not empty, the case is skipped for this reason.

  /// Makes the case. Each seed gives other inputs of the same shape.
  [[nodiscard]] std::unique_ptr<Case> make(Seed seed) const {
    return operation->make(id, keys, seed);
  }

  /// Returns the size of the set's bootstrap and keyswitch keys, and of the operation's companion
  /// key.
  [[nodiscard]] size_t key_bytes() const {
    if (!keys) return 0;
    const Parameters& set = keys->parameters();
    const auto of_companion = operation->companion_key_bytes;
    return set.bootstrap_key_bytes() + set.keyswitch_key_bytes() +
           (of_companion != nullptr ? of_companion(set) : 0);
  }
};

}  // namespace fhegpu::harness
