#include "support/os/processor.h"

#ifdef __APPLE__
#include <sys/sysctl.h>

#include <array>
#else
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <fstream>

#include "support/text.h"
#endif

namespace strop::os {

#ifdef __APPLE__

namespace {

template <typename Value>
Value system_value(const char* name) {
  Value value = {};
  size_t size = sizeof value;
  return sysctlbyname(name, &value, &size, nullptr, 0) == 0 ? value : Value{};
}

}  // namespace

std::string processor_name() {
  return system_value<std::array<char, 256>>("machdep.cpu.brand_string").data();
}

bool request_amx_tiles() { return false; }
bool has_arm_dot_product() { return system_value<int>("hw.optional.arm.FEAT_DotProd") != 0; }
bool has_arm_int8_matrices() { return system_value<int>("hw.optional.arm.FEAT_I8MM") != 0; }

#else

// Linux names no 64-bit Arm core, but it does name a Raspberry Pi.
std::string processor_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name") || line.starts_with("Model")) {
      return std::string(trim(text_after(line, ":").value_or("")));
    }
  }
  return {};
}

// Linux saves the tiles' 8 KiB only for a process that has asked for them.
bool request_amx_tiles() {
#ifdef __x86_64__
  constexpr int kRequestPermission = 0x1023;
  constexpr int kTileData = 18;
  return syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
#else
  return false;
#endif
}

#ifdef __aarch64__
bool has_arm_dot_product() { return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0; }
bool has_arm_int8_matrices() { return (getauxval(AT_HWCAP2) & HWCAP2_I8MM) != 0; }
#else
bool has_arm_dot_product() { return false; }
bool has_arm_int8_matrices() { return false; }
#endif

#endif

}  // namespace strop::os
