#include "report/common/figures.h"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <span>

namespace strop::report {
namespace {

// Each unit is a thousand of the one before.
std::string in_fitting_unit(double value, std::span<const char* const> units) {
  size_t unit = 0;
  for (; std::abs(value) >= 999.5 && unit + 1 < units.size(); ++unit) value /= 1000;
  const double size = std::abs(value);
  const int decimals = unit == 0 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f}{}", value, decimals, units[unit]);
}

}  // namespace

std::string format_time(double milliseconds) {
  return in_fitting_unit(milliseconds * 1e6, std::array{" ns", " µs", " ms", " s"});
}

std::string format_count(double count) {
  return in_fitting_unit(count, std::array{"", "K", "M", "G", "T"});
}

std::string format_share(double fraction) { return fmt::format("{:.1f}%", 100 * fraction); }

}  // namespace strop::report
