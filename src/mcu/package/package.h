#pragma once

// One model's code for several families of cores, behind one header, in the form that an SDK wants.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "mcu/measure/firmware.h"
#include "mcu/package/family.h"
#include "mcu/package/sdk.h"

namespace strop::mcu {

/// Of the memories, whichever code is picked. So an arena that is right for one core is for all.
constexpr std::int64_t kPackageAlignment = 8;

/// The code for one family. It has a self-test.
struct Variant {
  const Family* family;
  const Firmware* firmware;
};

/// Under paths that start in the package's folder. The first variant whose conditions hold is
/// picked, and the last has none. All are of one model, with the same name and options.
std::vector<OutputFile> package_files(const Sdk& sdk, const std::string& name,
                                      std::span<const Variant> variants);

/// The paths of those files, where the variants are for `cores`.
std::vector<std::string> package_paths(const Sdk& sdk, const std::string& name,
                                       std::span<const std::string> cores);

}  // namespace strop::mcu
