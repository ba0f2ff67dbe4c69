// Prints the census of each function of a generated C file, for code_size.py: its name, the bytes
// of its assembly, its count of each construct, and its callees. The argument names the core.
// Standard input has the definitions, each as its name, a line feed, its text and a zero byte.

#include "mcu/size/census.h"
#include "mcu/isa/cores.h"

#include <fmt/ranges.h>

#include <iostream>
#include <map>
#include <set>
#include <string>

int main(int argument_count, char** arguments) {
  using namespace strop::mcu;
  const Core& core = find_core(argument_count > 1 ? arguments[1] : "");
  std::set<std::string, std::less<>> arrays;
  std::map<std::string, Census, std::less<>> inlined;
  const auto neighbour = [&](std::string_view name) {
    const auto helper = inlined.find(name);
    return Neighbour{arrays.contains(name), helper == inlined.end() ? nullptr : &helper->second};
  };
  for (std::string name, code;
       std::getline(std::cin, name) && std::getline(std::cin, code, '\0');) {
    if (code.starts_with("static const")) {
      arrays.insert(name);
      continue;
    }
    const Census census = take_census(code, core.sizes.measure_assembly, neighbour);
    if (code.find("_INLINE ") != std::string::npos) {
      inlined[name] = census;
    } else {
      fmt::print("{} {} {} : {}\n", name, census.assembly.most_bytes, fmt::join(census.counts, " "),
                 fmt::join(census.callees, " "));
    }
  }
}
