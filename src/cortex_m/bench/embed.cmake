# The firmware and the QEMU plugin travel inside the program, so that they need no install path.
set(bench "${CMAKE_CURRENT_LIST_DIR}")
set(plugin "${CMAKE_CURRENT_BINARY_DIR}/block_counter.so")

# Built by hand, since the project's own flags, such as sanitizers, must not reach into QEMU.
add_custom_command(
  OUTPUT "${plugin}"
  COMMAND "${CMAKE_C_COMPILER}" -std=c99 -O2 -Wall -Wextra -s -shared -fPIC -o "${plugin}"
          "${bench}/plugin/block_counter.c"
  DEPENDS "${bench}/plugin/block_counter.c"
  VERBATIM)

file(GLOB firmware CONFIGURE_DEPENDS "${bench}/firmware/*")
strop_embed(strop_cortex_m bench_file ${firmware} "${plugin}")
