#pragma once

// How errors, warnings and Ctrl-C reach Python.

#include <nanobind/nanobind.h>

#include <span>
#include <string>
#include <vector>

#include "support/warnings.h"

namespace strop::python {

namespace nb = nanobind;

/// Adds the class `Error`, which every failure but a lack of memory then becomes.
void bind_errors(nb::module_& module);

/// Gives each to Python's `warnings`, at the line of the user's that called the package.
void issue_warnings(std::span<const std::string> messages);

/// Runs `job`, which must not touch Python objects, while other Python threads go on.
template <typename Job>
auto without_gil(const Job& job) {
  std::vector<std::string> warnings;
  auto result = [&] {
    const nb::gil_scoped_release released;
    const CollectedWarnings collected(warnings);
    return job();
  }();
  issue_warnings(warnings);
  return result;
}

}  // namespace strop::python
