// `search`: the fastest parameter set for a precision, on this device.

#include <spdlog/spdlog.h>

#include "app/backends/registry.hpp"
#include "app/cli/options.hpp"
#include "app/cli/set_text.hpp"
#include "app/cli/standard_streams.hpp"
#include "app/io/output_file.hpp"
#include "app/model/advice.hpp"
#include "app/model/host.hpp"
#include "app/params/values.hpp"
#include "app/results/result_file.hpp"
#include "app/search/measuring.hpp"

namespace fhegpu::cli {
namespace {

using search::Entry;

struct SearchOptions {
  search::Request request;
  size_t batch = 4096;
  double time_limit = 110;
  BackendOptions backend;
  std::string out;
};

/// More ciphertexts than this for each thread take the host longer, at the same rate.
constexpr size_t kMostForAHostThread = 8;

void print_table(std::FILE* stream, std::vector<Entry> entries) {
  std::ranges::stable_sort(entries, {}, &Entry::cost);
  constexpr const char* kRow =
      "{:<20} {:>4} {:>1} {:>5} {:>1} {:>11} {:>11} {:>8} {:>9} {:>6} {:>12} {:>10} {:>9}\n";
  fmt::print(stream, kRow, "set", "n", "k", "N", "g", "bootstrap", "keyswitch", "keys", "predicted",
             "model", "latency", "throughput", "measured");
  for (const auto& [set, cost, is_builtin, meets_request, measured] : entries) {
    const std::optional<Timing>& timing = measured.timing;
    fmt::print(stream, kRow, set.name, set.lwe_dimension, set.glwe_dimension, set.polynomial_size,
               set.grouping_factor, decomposition_text(set.pbs), decomposition_text(set.keyswitch),
               size_text(search::key_bytes(set)),
               fmt::format("2^{:.1f}", log2_failure_probability(set)),
               io::ratio_text(cost / entries.front().cost),
               timing ? io::duration_text(timing->median_ms) : "not measured",
               timing ? io::throughput_text(*timing) : "-",
               measured.log2_p_fail ? fmt::format("2^{:.1f}", *measured.log2_p_fail) : "-");
    if (!meets_request)
      fmt::print(stream, "      the nearest built-in set; it does not meet the request\n");
    if (!measured.problem.empty())
      fmt::print(stream, "      {}\n", io::printable(measured.problem));
  }
  fmt::print(stream,
             "\npredicted, measured: the failure probability from the formulas, and from the "
             "variances found here\n");
}

void print_winner(std::FILE* stream, const Entry& winner, std::span<const Entry> entries) {
  fmt::print(stream, "\nThe winner is {}", winner.set.name);
  const std::optional<Timing>& timing = winner.measured.timing;
  if (!timing) {
    fmt::print(stream, ", by the model alone.\n");
    return;
  }
  std::vector<Entry> builtins;
  for (const Entry& entry : entries) {
    if (entry.is_builtin) builtins.emplace_back(entry).meets_request = true;
  }
  const Entry* const builtin = search::winner_of(builtins);
  if (!winner.is_builtin && builtin != nullptr && builtin->measured.timing) {
    fmt::print(stream, ", at {} the speed of {}, with a spread of {:.1f}%",
               io::ratio_text(builtin->measured.timing->median_ms / timing->median_ms),
               builtin->set.name, 100 * std::max(timing->spread, builtin->measured.timing->spread));
  }
  fmt::print(stream, ".{}\n", winner.measured.log2_p_fail ? "" : " Its noise was not measured.");
}

void print_security(std::FILE* stream, const Parameters& set) {
  fmt::print(stream,
             "\nIts security rests on TFHE-rs's curve for 132 bits, which is a fit and no "
             "estimate. For one, "
             "give\nthese to the lattice estimator, github.com/malb/lattice-estimator:\n");
  const auto line = [&](size_t dimension, int bits, const NoiseDistribution& noise) {
    fmt::print(
        stream,
        "  n = {}, q = 2^{}, a binary secret, {}, whose standard deviation is 2^{:.2f} units\n",
        dimension, bits, noise_text(noise), bits + std::log2(noise_variance(noise, bits)) / 2);
  };
  line(set.lwe_dimension, set.small_modulus_bits(), set.lwe_noise);
  line(set.large_dimension(), set.torus_bits, set.glwe_noise);
}

ExitCode conclude(const SearchOptions& options, const std::vector<Entry>& entries) {
  const Entry* const winner = search::winner_of(entries);
  // The file comes first, since printing may fail.
  if (winner != nullptr) io::write_file(options.out, io::parameters_json(winner->set));
  std::FILE* const stream = options.out == io::kStandardOutput ? stderr : stdout;
  print_table(stream, entries);
  if (winner != nullptr) {
    print_winner(stream, *winner, entries);
    print_security(stream, winner->set);
  } else {
    spdlog::error("no set passed on this backend, so {} is not written", options.out);
  }
  if (std::ranges::any_of(entries, [](const Entry& entry) { return entry.measured.is_wrong; }))
    return ExitCode::kWrongResult;
  return winner != nullptr ? ExitCode::kSuccess : ExitCode::kBackendFailed;
}

void check_request(const search::Request& request) {
  const int most_bits = std::countr_zero(io::kMaxPolynomialSize / 2);
  if (request.message_bits + request.carry_bits > most_bits) {
    throw InputError(fmt::format(
        "--message-bits {} --carry-bits {}: a table of {} coefficients holds at most {} bits",
        request.message_bits, request.carry_bits, io::kMaxPolynomialSize, most_bits));
  }
  const bool is_rare =
      request.log2_p_fail <= kLog2FrequentFailure && std::isfinite(request.log2_p_fail);
  if (!is_rare) {
    throw InputError(fmt::format("--log2-p-fail {}: expected at most {}, such as -128 for 2^-128",
                                 request.log2_p_fail, kLog2FrequentFailure));
  }
}

ExitCode run_search(const SearchOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  check_request(options.request);
  const Seed seed = parse_seed(options.backend.seed);
  io::require_writable(options.out);
  const std::vector<Parameters> candidates = search::find_candidates(options.request);

  const std::unique_ptr<Backend> backend =
      open_backend(options.backend.name, options.backend.device, options.backend.plan_for);
  const size_t batch = backend->gpu()
                           ? options.batch
                           : std::min(options.batch, kMostForAHostThread * host_threads());
  const std::vector<Entry> entries =
      search::shortlist(options.request, candidates, search::CostModel(*backend, batch));
  spdlog::info("{} sets meet the request; timing the best {} at batch {} on the {} backend",
               candidates.size(), entries.size(), batch, backend->name());

  size_t started = 0;
  const auto show_start = [&](const Parameters& set) {
    spdlog::info("[{}/{}] {}", ++started, entries.size(), set.name);
  };
  search::Measuring measuring(*backend, entries, {batch, seed, show_start});
  const auto limit = std::chrono::duration<double>(options.time_limit);
  if (measuring.wait_until(start + std::chrono::duration_cast<std::chrono::nanoseconds>(limit)))
    return conclude(options, measuring.entries());

  spdlog::info("the time limit of {} s is reached", options.time_limit);
  const ExitCode code = reporting_errors([&] { return conclude(options, measuring.entries()); });
  std::_Exit(static_cast<int>(finish_standard_output(code)));
}

void add_request_options(CLI::App& command, search::Request& request) {
  constexpr size_t kMegabyte = 1'000'000;
  command.add_option("--message-bits", request.message_bits, "Bits of a block's message")
      ->required()
      ->transform(kDecimal)
      ->check(CLI::Range(1, kWordBits));
  command.add_option("--carry-bits", request.carry_bits, "Bits above them, for carries")
      ->required()
      ->transform(kDecimal)
      ->check(CLI::Range(0, kWordBits));
  command
      .add_option("--log2-p-fail", request.log2_p_fail,
                  "log2 of the failure probability of a bootstrap")
      ->capture_default_str();
  command
      .add_option_function<Word>(
          "--norm", [&](Word norm) { request.norm = norm; },
          "The largest 2-norm of a sum of bootstrap outputs; by default, the full messages that a "
          "plaintext holds")
      ->transform(kDecimal)
      ->check(CLI::Range(Word{1}, Word{1} << 32));
  command
      .add_option_function<std::string>(
          "--noise", [&](const std::string& name) { request.gaussian = name == "gaussian"; },
          "The noise distribution; tuniform by default")
      ->transform(CLI::IsMember({"tuniform", "gaussian"}, CLI::ignore_case));
  command
      .add_option_function<size_t>(
          "--max-key-mb", [&](size_t megabytes) { request.most_key_bytes = megabytes * kMegabyte; },
          "A limit on the bootstrap and keyswitch keys together")
      ->transform(kDecimal)
      ->check(CLI::Range(size_t{1}, size_t{1} << 32));
}

}  // namespace

void add_search_command(CLI::App& app, Action& action) {
  const auto added = add_command(app, "search", "Find the fastest parameter set for a precision",
                                 run_search, action);
  CLI::App& command = added.first;
  SearchOptions& options = added.second;
  add_request_options(command, options.request);
  command
      .add_option("--batch", options.batch,
                  "A small batch asks for latency, and a large one for throughput")
      ->transform(kDecimal)
      ->check(CLI::Range(size_t{1}, kLargestBatch))
      ->capture_default_str();
  command.add_option("--out", options.out, "Write the winner here; - is standard output")
      ->required()
      ->type_name("FILE");
  add_time_limit_option(
      command, [&](double seconds) { options.time_limit = seconds; },
      "Stop measuring after this long; 110 by default");
  add_backend_options(command, options.backend, "auto (the default), cuda or cpu");
  command.get_option("--backend")->check(CLI::IsMember({"auto", "cuda", "cpu"}));
  set_examples(
      command,
      {"search --message-bits 2 --carry-bits 2 --out fast.json",
       "search --message-bits 3 --carry-bits 3 --batch 1 --log2-p-fail -64 --out quick.json"});
}

}  // namespace fhegpu::cli
