// A module for Zephyr. Modules, libraries and options each share one namespace with Zephyr's own,
// so those here start with "strop".

#include "mcu/package/sdk.h"

namespace strop::mcu {
namespace {

constexpr std::string_view kModuleManifest = R"(name: strop_@name@
build:
  cmake: zephyr
  kconfig: zephyr/Kconfig
samples:
  - samples
)";

constexpr std::string_view kModuleOptions = R"(config STROP_@NAME@
	bool "The model @name@"
	default y
	select REQUIRES_FULL_LIBC if @has_floats@
	help
	  The model @name@, compiled to C by strop.
)";

constexpr std::string_view kModuleBuild = R"(if(CONFIG_STROP_@NAME@)
  zephyr_include_directories(../src)
  zephyr_library_named(strop_@name@)
  zephyr_library_sources(../src/@name@.c)

  # The code was planned and verified with these, whatever the rest of the image is built with.
  if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
    zephyr_library_compile_options(@optimization@ -fno-fast-math)
  endif()
endif()
)";

constexpr std::string_view kWestManifest =
    R"(# Only for trying the sample without a workspace: `west init -l .` here, then `west update`.
manifest:
  projects:
    - name: zephyr
      url: https://github.com/zephyrproject-rtos/zephyr
      revision: v4.1.0
      import: true
)";

constexpr std::string_view kSampleBuild = R"(# west build -b BOARD samples/self_test && west flash
cmake_minimum_required(VERSION 3.20)

get_filename_component(model_module "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)
list(APPEND EXTRA_ZEPHYR_MODULES "${model_module}")

find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(self_test)
target_sources(app PRIVATE src/main.c)
)";

constexpr std::string_view kSampleSettings = R"(CONFIG_STROP_@NAME@=y
CONFIG_MAIN_STACK_SIZE=@stack_bytes@
)";

constexpr std::string_view kSampleMain =
    R"(/* Checks the model on a stored input, and times its steps. `strop bench --from-log` makes a report
   of what this prints. */
#include <zephyr/kernel.h>

#include "@name@.h"

@memories@

/* Where the core has no cycle counter, the system timer stands in. It may have a slower clock. */
static int timer_stands_in;

uint32_t @name@_benchmark_cycles(void) {
  timer_stands_in = 1;
  return k_cycle_get_32();
}

static void print_line(const char *text) { printk("%s", text); }

int main(void) {
  print_line("@name@ has the code for " @NAME@_CODE "\n");
  const int failed = @name@_benchmark(@handle@, print_line);
  if (timer_stands_in) {
    printk("These cycles are the system timer's. Give its clock to --clock-mhz: %u Hz\n",
           (unsigned)sys_clock_hw_cycles_per_sec());
  }
  print_line(failed ? "@name@: FAIL\n" : "@name@: PASS\n");
  return 0;
}
)";

}  // namespace

Sdk zephyr() {
  return {.name = "zephyr",
          .kind = "a Zephyr module",
          .how_to_use =
              "Add it to EXTRA_ZEPHYR_MODULES, or to your west manifest. The application "
              "in samples/self_test checks it on your board.",
          .files = {{"zephyr/module.yml", kModuleManifest},
                    {"zephyr/Kconfig", kModuleOptions},
                    {"zephyr/CMakeLists.txt", kModuleBuild},
                    {"west.yml", kWestManifest},
                    {"samples/self_test/CMakeLists.txt", kSampleBuild},
                    {"samples/self_test/prj.conf", kSampleSettings},
                    {"samples/self_test/src/main.c", kSampleMain}},
          .headers = {"AUTOCONF", "CMSIS_CORE", "KSCHED", "OFFSETS", "SOC", "VERSION"}};
}

}  // namespace strop::mcu
