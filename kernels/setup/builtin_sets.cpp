// The C interface's functions that list the built-in parameter sets and look one up by its name.

#include <algorithm>

#include "kernels/api/c_calls.hpp"
#include "kernels/api/parameter_set.hpp"

using namespace fhegpu::kernels;

namespace {

struct NamedSet {
  const char* name;
  fhegpu_parameter_set set;
};

// The library has no reader of parameter files, so the executable writes this table from params/:
//
//     fhegpu params all --c kernels/setup/builtin_sets.inc
//
// A test fails when the two disagree.
constexpr NamedSet kSets[] = {
#include "kernels/setup/builtin_sets.inc"
};

}  // namespace

const char* fhegpu_builtin_set_name(size_t index) {
  return index < std::size(kSets) ? kSets[index].name : nullptr;
}

fhegpu_status fhegpu_builtin_set(const char* name, fhegpu_parameter_set* set) {
  return status_of([&] {
    require_not_null(name, "name");
    const NamedSet* const found = std::ranges::find(kSets, std::string_view(name), &NamedSet::name);
    if (found == std::end(kSets)) {
      throw InvalidArgument("name: is \"", name, "\"; expected a built-in set, such as \"2_2\"");
    }
    write_sized(found->set, set, "set");
  });
}
