#include "app/harness/repetition.hpp"

#include <algorithm>

namespace fhegpu {

KnownOutput::KnownOutput(const Job& job)
    : digest_(job.output_digest()),
      first_words_(job.read<std::uint32_t>(
          0, std::min(job.output_bytes(), kPieceBytes) / sizeof(std::uint32_t))) {}

void KnownOutput::check(const std::string& stage, const Job& job) const {
  check_for_stray_writes(stage, job);
  if (job.output_digest() == digest_) return;
  Comparison comparison(stage, {{"32-bit word"}});
  comparison.add(0, first_words_, job.read<std::uint32_t>(0, first_words_.size()));
  comparison.conclude();
  // That has thrown unless the difference lies past the words that were kept.
  throw WrongResult({stage, "the output differs from the one verified for the same inputs"});
}

Alternation::Alternation(const Call& first, std::unique_ptr<Case> other, Inspection& inspection)
    : inspection_(inspection),
      first_(first),
      first_output_(*first.job),
      second_(make_later_call(kOtherInputsCall, std::move(other),
                              first.job->arrays().at_same_addresses(), first, inspection)),
      second_output_(*second_.job) {
  first_.job->arrays().keep_inputs_on_device();
  second_.job->arrays().keep_inputs_on_device();
}

void Alternation::end_turn(const std::string& stage) {
  const Call& finished = call(turn_);
  try {
    (turn_++ % 2 == 0 ? first_output_ : second_output_).check(stage, *finished.job);
  } catch (const WrongResult& wrong) {
    fail_with_arrays(wrong.diff(), finished, inspection_);
  }
}

void Alternation::run(const std::string& stage) {
  call(turn_).job->run();
  end_turn(stage);
}

double Alternation::time(TimingMethod method) {
  const auto sample = [&](HeadStart head_start) {
    const TimedRun run =
        call(turn_).job->time(method, head_start, /*warm_up=*/*call(turn_ + 1).job);
    end_turn("timed run");
    return run;
  };
  const TimedRun run = sample(HeadStart::kShort);
  return (run.needs_longer_head_start ? sample(HeadStart::kLong) : run).milliseconds;
}

}  // namespace fhegpu
