// A library in Arduino's format 1.5, revision 2.2, which PlatformIO reads too.

#include "mcu/package/sdk.h"

namespace strop::mcu {
namespace {

// The IDE refuses a library without the key `url`, but takes an empty one.
constexpr std::string_view kLibraryProperties = R"(name=@name@
version=1.0.0
author=strop
maintainer=strop
sentence=The model @name@, compiled to C by strop.
paragraph=It needs no runtime and no heap. The compiler's macros pick the code for the board's core.
category=Data Processing
url=
architectures=*
includes=@name@.h
)";

constexpr std::string_view kSketch =
    R"(// Checks the model on a stored input, and times its steps. Open the serial monitor at 115200 baud.
// `strop bench --from-log` makes a report of what this prints.
#include <Arduino.h>
#ifdef USE_TINYUSB
#include <Adafruit_TinyUSB.h>  // Serial is there.
#endif

#include <@name@.h>

@memories@

// Where the core has no cycle counter, this gives the cycles to the nearest microsecond.
uint32_t @name@_benchmark_cycles() {
#if defined(F_CPU)
  return micros() * (F_CPU / 1000000);
#elif defined(ARDUINO_ARCH_MBED)
  return micros() * (SystemCoreClock / 1000000);
#else
  return 0;
#endif
}

static void print_line(const char *text) { Serial.print(text); }

void setup() {
  Serial.begin(115200);
  while (!Serial) {
  }
  print_line("@name@ has the code for " @NAME@_CODE "\n");
  const int failed = @name@_benchmark(@handle@, print_line);
  print_line(failed ? "@name@: FAIL\n" : "@name@: PASS\n");
}

void loop() {}
)";

}  // namespace

Sdk arduino() {
  return {.name = "arduino",
          .kind = "an Arduino library",
          .how_to_use =
              "Put it in your sketchbook's libraries folder, or in PlatformIO's lib. Its "
              "example SelfTest checks it on your board.",
          .files = {{"library.properties", kLibraryProperties},
                    {"examples/SelfTest/SelfTest.ino", kSketch}},
          .headers = {"ADAFRUIT_TINYUSB",
                      "ARDUINO",
                      "BINARY",
                      "CLIENT",
                      "CMSIS",
                      "DELAY",
                      "FREERTOS",
                      "HARDWARESERIAL",
                      "IPADDRESS",
                      "MBED",
                      "PICO",
                      "PINS_ARDUINO",
                      "PRINT",
                      "PRINTABLE",
                      "SDKCONFIG",
                      "SERIAL",
                      "SERVER",
                      "SPI",
                      "STREAM",
                      "TONE",
                      "UDP",
                      "VARIANT",
                      "WIRE",
                      "WSTRING"},
          .takes_compiler_flags = false};
}

}  // namespace strop::mcu
