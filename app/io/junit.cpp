#include "app/io/junit.hpp"

#include <algorithm>
#include <sstream>

#include <boost/property_tree/xml_parser.hpp>
#include <fmt/format.h>

#include "app/io/text.hpp"
#include "app/model/seed.hpp"

namespace fhegpu::io {
namespace {

using Tree = boost::property_tree::ptree;

void add_case(Tree& suite, const CaseResult& result) {
  Tree& node = suite.add_child("testcase", {});
  node.put("<xmlattr>.classname", result.id.op);
  node.put("<xmlattr>.name", printable(fmt::format("{} batch {} {}", result.id.subject(),
                                                   result.id.batch, result.variant)));
  if (result.status == Status::kPass) return;
  const char* outcome = result.status == Status::kFail ? "failure"
                        : result.refused               ? "error"
                                                       : "skipped";
  node.put(outcome, failure_details(result)).put("<xmlattr>.message", printable(result.reason));
}

}  // namespace

std::string results_junit(const RunContext& context, std::span<const CaseResult> cases) {
  const auto refused = std::ranges::count(cases, true, &CaseResult::refused);
  Tree root;
  Tree& suite = root.add_child("testsuites.testsuite", {});
  suite.put("<xmlattr>.name", "fhegpu " + context.command);
  suite.put("<xmlattr>.tests", cases.size());
  suite.put("<xmlattr>.failures", std::ranges::count(cases, Status::kFail, &CaseResult::status));
  suite.put("<xmlattr>.errors", refused);
  suite.put("<xmlattr>.skipped",
            std::ranges::count(cases, Status::kSkipped, &CaseResult::status) - refused);
  suite.put("properties.property.<xmlattr>.name", "seed");
  suite.put("properties.property.<xmlattr>.value", seed_text(context.seed));
  for (const CaseResult& result : cases) add_case(suite, result);

  std::ostringstream text;
  boost::property_tree::write_xml(
      text, root, boost::property_tree::xml_writer_make_settings<std::string>(' ', 1));
  return text.str();
}

}  // namespace fhegpu::io
