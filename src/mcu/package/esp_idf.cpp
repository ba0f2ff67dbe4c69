// A component for ESP-IDF. A component takes the name of its folder, so nothing here names it.

#include "mcu/package/sdk.h"

namespace strop::mcu {
namespace {

constexpr std::string_view kComponentManifest = R"(version: "1.0.0"
description: "The model @name@, compiled to C by strop"
dependencies:
  idf: ">=5.0"
)";

constexpr std::string_view kComponentBuild =
    R"(idf_component_register(SRCS "src/@name@.c" INCLUDE_DIRS "src")

# The code was planned and verified with these, whatever the rest of the project is built with.
target_compile_options(${COMPONENT_LIB} PRIVATE @optimization@ -fno-fast-math)
)";

constexpr std::string_view kIdfProject = R"(# idf.py set-target esp32c3 && idf.py flash monitor
cmake_minimum_required(VERSION 3.16)

get_filename_component(model_component "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)
set(EXTRA_COMPONENT_DIRS "${model_component}")

include($ENV{IDF_PATH}/tools/cmake/project.cmake)
project(self_test)
)";

constexpr std::string_view kIdfMainBuild = R"(idf_component_register(SRCS "main.c")
)";

constexpr std::string_view kIdfSettings = R"(CONFIG_ESP_MAIN_TASK_STACK_SIZE=@stack_bytes@
# A slow model would have the task watchdog print into the self-test's lines.
CONFIG_ESP_TASK_WDT_INIT=n
)";

constexpr std::string_view kIdfMain =
    R"(/* Checks the model on a stored input, and times its steps. `strop bench --from-log` makes a report
   of what this prints. */
#include <stdio.h>

#include "@name@.h"

#if __has_include("esp_cpu.h")
#include "esp_cpu.h"

uint32_t @name@_benchmark_cycles(void) { return esp_cpu_get_cycle_count(); }
#endif

@memories@

static void print_line(const char *text) { fputs(text, stdout); }

void app_main(void) {
  print_line("@name@ has the code for " @NAME@_CODE "\n");
  const int failed = @name@_benchmark(@handle@, print_line);
  print_line(failed ? "@name@: FAIL\n" : "@name@: PASS\n");
}
)";

}  // namespace

Sdk esp_idf() {
  return {.name = "esp-idf",
          .kind = "an ESP-IDF component",
          .how_to_use =
              "Put it in your project's components folder. The project in "
              "examples/self_test checks it on your board.",
          .files = {{"idf_component.yml", kComponentManifest},
                    {"CMakeLists.txt", kComponentBuild},
                    {"examples/self_test/CMakeLists.txt", kIdfProject},
                    {"examples/self_test/sdkconfig.defaults", kIdfSettings},
                    {"examples/self_test/main/CMakeLists.txt", kIdfMainBuild},
                    {"examples/self_test/main/main.c", kIdfMain}},
          .headers = {"ESP_ATTR", "ESP_CPU", "ESP_ERR", "ESP_LOG", "ESP_SYSTEM", "SDKCONFIG"}};
}

}  // namespace strop::mcu
