#include "support/warnings.h"

#include <cstdio>
#include <utility>

#include "support/error.h"
#include "support/progress.h"
#include "support/text.h"

namespace strop {
namespace {

thread_local std::vector<std::string>* collected_messages = nullptr;

}  // namespace

CollectedWarnings::CollectedWarnings(std::vector<std::string>& messages)
    : outer_(std::exchange(collected_messages, &messages)) {}

CollectedWarnings::~CollectedWarnings() { collected_messages = outer_; }

void warn(std::string_view message) {
  if (collected_messages != nullptr) {
    collected_messages->push_back(printable_lines(message));
    return;
  }
  clear_progress();
  fmt::print(stderr, "strop: warning: {}\n", printable_lines(message));
}

}  // namespace strop
