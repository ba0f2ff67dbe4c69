#include "support/os/processor.h"

#include <array>

#include "support/os/windows/win32.h"
#include "support/text.h"

namespace strop::os {

std::string processor_name() {
  std::array<wchar_t, 256> name = {};
  DWORD bytes = sizeof name;
  const LSTATUS status =
      RegGetValueW(HKEY_LOCAL_MACHINE, LR"(HARDWARE\DESCRIPTION\System\CentralProcessor\0)",
                   L"ProcessorNameString", RRF_RT_REG_SZ, nullptr, name.data(), &bytes);
  return status == ERROR_SUCCESS ? std::string(trim(to_utf8(name.data()))) : "";
}

// The tile kernels have been run on Linux only.
bool request_amx_tiles() { return false; }

bool has_arm_dot_product() { return false; }
bool has_arm_int8_matrices() { return false; }

}  // namespace strop::os
