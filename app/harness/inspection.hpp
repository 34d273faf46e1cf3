#pragma once

#include <map>

#include "app/harness/result.hpp"

namespace fhegpu {

/// What a check may use and report besides its verdict.
class Inspection {
 public:
  struct Options {
    std::string variant;
    bool run_stages = true;
    bool keep_inputs = false;
  };

  Inspection(Backend& backend, Options options, CaseResult& result)
      : backend_(backend), options_(std::move(options)), result_(result) {}

  [[nodiscard]] const Backend& backend() const { return backend_; }
  [[nodiscard]] const std::string& variant() const { return options_.variant; }

  /// Runs one stage of the operation on its own. Null, with a note, if the backend cannot.
  std::unique_ptr<Job> run_stage(const std::string& stage, const Task& task);

  /// The inputs with which that stage last ran, if it did and they were kept.
  [[nodiscard]] std::optional<Evidence> inputs_of_stage(const std::string& stage) const;

  void note(std::string text);
  void report(const NoiseResult& noise) { result_.noise = noise; }

 private:
  Backend& backend_;
  Options options_;
  CaseResult& result_;
  std::map<std::string, Evidence> stage_inputs_;
};

/// Throws WrongResult if the job's runs wrote where they must not.
void check_for_stray_writes(const std::string& stage, const Job& job);

/// The output of a job that has run, to compare later runs with.
class Repetition {
 public:
  explicit Repetition(const Job& job);

  /// Throws WrongResult if the job's output is another now, or it has written elsewhere.
  void check(const std::string& stage) const;

 private:
  const Job& job_;
  std::vector<std::uint32_t> first_;
};

}  // namespace fhegpu
