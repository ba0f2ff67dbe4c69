#pragma once

#include <stdexcept>

#include "strop/export.h"

namespace strop {

/// Every failure. `what()` names the file, the place, the cause and the way out.
class STROP_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace strop
