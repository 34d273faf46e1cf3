#include "app/io/journal.hpp"

#include <system_error>
#include <utility>

#include <nlohmann/json.hpp>
#include <sys/mman.h>

#include "app/io/result_file.hpp"
#include "app/io/result_reader.hpp"

namespace fhegpu::io {

Journal::Journal() {
  std::FILE* const file = fdopen(memfd_create("fhegpu-journal", MFD_CLOEXEC), "w+");
  if (file == nullptr) throw std::system_error(errno, std::generic_category(), "a journal");
  file_.reset(file, std::fclose);
}

void Journal::begin(const RunResults& run) { append(results_json(run)); }

void Journal::record(const CaseResult& result) { append(case_json(result)); }

/// A zero byte ends each entry, so one that was cut short shows.
void Journal::append(const std::string& text) {
  std::fwrite(text.c_str(), 1, text.size() + 1, file_.get());
  std::fflush(file_.get());
}

std::optional<RunResults> Journal::read() const {
  if (std::fseek(file_.get(), 0, SEEK_SET) != 0) return {};
  std::optional<RunResults> run;
  std::string entry;
  for (int byte = 0; (byte = std::fgetc(file_.get())) != EOF;) {
    if (byte != 0) {
      entry += static_cast<char>(byte);
      continue;
    }
    const auto json = nlohmann::ordered_json::parse(std::exchange(entry, {}));
    const Field field(json, "the journal");
    if (!run) {
      run = read_results(field);
      continue;
    }
    CaseResult result = read_case(field, run->context);
    if (run->cases.empty() || run->cases.back().key() != result.key()) {
      run->cases.emplace_back();
      --run->context.unfinished;
    }
    run->cases.back() = std::move(result);
  }
  return run;
}

}  // namespace fhegpu::io
