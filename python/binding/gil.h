#pragma once

#include <functional>
#include <optional>

namespace strop::python {

/// Runs `job`, which must not touch Python objects, while other Python threads go on. Its warnings
/// become Python's, and a signal whose handler raises ends it.
void run_without_gil(const std::function<void()>& job);

/// The same for a job with a result.
template <typename Job>
auto without_gil(const Job& job) {
  std::optional<decltype(job())> result;
  run_without_gil([&] { result.emplace(job()); });
  return std::move(*result);
}

}  // namespace strop::python
