#include <string>
#include <vector>

#include "cli/main.h"
#include "support/os/windows/win32.h"

// The arguments of a plain `main` would have lost what the user's code page cannot spell.
int wmain(int argc, wchar_t** argv) {
  std::vector<std::string> arguments(argc);
  std::vector<const char*> pointers(argc + 1);
  for (int i = 0; i < argc; ++i) {
    arguments[i] = strop::os::to_utf8(argv[i]);
    pointers[i] = arguments[i].c_str();
  }
  return strop::cli::main(argc, pointers.data());
}
