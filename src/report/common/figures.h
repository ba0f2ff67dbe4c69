#pragma once

#include <string>

namespace strop::report {

/// Three digits and a fitting unit: "412 ns", "18.3 µs", "7.15 ms", "1.20 s".
std::string format_time(double milliseconds);

/// Three digits: "768", "72.0K", "2.66M", "4.46G".
std::string format_count(double count);

/// 0.184 as "18.4%".
std::string format_share(double fraction);

}  // namespace strop::report
