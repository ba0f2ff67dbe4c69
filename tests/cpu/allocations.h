#pragma once

#include <functional>

namespace strop::test {

/// How often any thread takes memory from the heap, in C or C++, while `action` runs.
int count_allocations(const std::function<void()>& action);

}  // namespace strop::test
