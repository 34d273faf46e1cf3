#include "app/io/junit.hpp"

#include <map>
#include <sstream>

#include <boost/property_tree/xml_parser.hpp>
#include <fmt/format.h>

#include "app/io/text.hpp"
#include "app/model/seed.hpp"

namespace fhegpu::io {
namespace {

class Suite {
 public:
  Suite(const std::string& command, Seed seed)
      : suite_(root_.add_child("testsuites.testsuite", {})) {
    suite_.put("<xmlattr>.name", "fhegpu " + printable(command));
    suite_.put("properties.property.<xmlattr>.name", "seed");
    suite_.put("properties.property.<xmlattr>.value", seed_text(seed));
  }

  /// `outcome` is the element's name, or empty for a pass.
  void add(const CaseId& id, const std::string& variant, const std::string& outcome,
           const std::string& message, const std::string& details = {}) {
    Tree& node = suite_.add_child("testcase", {});
    node.put("<xmlattr>.classname", printable(id.op));
    node.put("<xmlattr>.name",
             printable(fmt::format("{} batch {} {}", id.subject(), id.batch, variant)));
    if (!outcome.empty()) node.put(outcome, details).put("<xmlattr>.message", printable(message));
    ++counts_[outcome];
  }

  std::string text() {
    suite_.put("<xmlattr>.tests", suite_.count("testcase"));
    suite_.put("<xmlattr>.failures", counts_["failure"]);
    suite_.put("<xmlattr>.errors", counts_["error"]);
    suite_.put("<xmlattr>.skipped", counts_["skipped"]);
    std::ostringstream text;
    boost::property_tree::write_xml(
        text, root_, boost::property_tree::xml_writer_make_settings<std::string>(' ', 1));
    return text.str();
  }

 private:
  using Tree = boost::property_tree::ptree;

  Tree root_;
  Tree& suite_;
  std::map<std::string, size_t> counts_;
};

}  // namespace

std::string results_junit(const RunResults& run) {
  Suite suite(run.context.command, run.context.seed);
  for (const CaseResult& result : run.cases) {
    const char* outcome = result.status == Status::kPass   ? ""
                          : result.status == Status::kFail ? "failure"
                          : result.refused                 ? "error"
                                                           : "skipped";
    suite.add(result.id, result.variant, outcome, result.reason, failure_details(result));
  }
  return suite.text();
}

std::string findings_junit(std::span<const Finding> findings, const RunContext& current) {
  Suite suite("compare", current.seed);
  for (const Finding& finding : findings) {
    const char* outcome = fails_the_gate(finding.verdict)       ? "failure"
                          : finding.verdict == Verdict::kNotRun ? "skipped"
                                                                : "";
    const std::string change = finding.time_ratio() ? ' ' + change_text(*finding.time_ratio()) : "";
    suite.add(finding.key.id, finding.key.requested_variant, outcome,
              verdict_name(finding.verdict) + change, printable(finding.reason));
  }
  return suite.text();
}

}  // namespace fhegpu::io
