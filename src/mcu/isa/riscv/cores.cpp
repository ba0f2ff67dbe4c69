#include "mcu/isa/riscv/cores.h"

#include "mcu/isa/riscv/makers.h"
#include "mcu/isa/riscv/picolibc.h"
#include "mcu/isa/riscv/products.h"
#include "mcu/isa/riscv/timing.h"
#include "mcu/portable/kernels.h"
#include "riscv_file.h"

namespace strop::mcu::riscv {
namespace {

constexpr std::string_view kRequireCore = R"(
    #if !defined(__riscv_mul) || __riscv_xlen != 32 || defined(__riscv_32e) || !defined(__GNUC__)
    #error "This is tuned for $target: it needs RV32IM and GNU C."
    #error "Check -march. For plain C, compile with --target portable."
    #endif)";

// Doubling the mantissa moves the rounding bit to the top of the low word, where it is cheap to
// add.
constexpr std::string_view kHighMultiply = R"(
    const int64_t product = (int64_t)value * (2u * (uint32_t)mantissa);
    return (int32_t)(product >> 32) + (int32_t)((uint32_t)product >> 31);)";

KernelSet riscv_kernels() {
  static const KernelMaker makers[] = {
      {"riscv/conv", int8_convolution<conv>, {"rv32im"}},
      {"riscv/depthwise", int8_convolution<depthwise>, {"rv32im"}}};
  return makers;
}

// QEMU's own core has more extensions than a small part, which would hide a stray instruction.
// Each release adds more, and fails if what they need is turned off. SiFive's cores stay the same.
Board virt_board(bool has_fpu) {
  constexpr std::uint32_t kMemory = 0x80000000;
  constexpr double kNanosecondsPerSlowTick = 1 << 24;
  return {.emulator = "qemu-system-riscv32",
          .package = "qemu-system-misc",
          .machine = "virt",
          .options = {"-bios", "none", "-cpu", has_fpu ? "sifive-e34" : "sifive-e31"},
          .boot_address = kMemory,
          .flash_address = kMemory + 0x400,
          .ram_address = kMemory + 0x1000000,
          .header = embedded::riscv_file("board.h"),
          .fast_counter_mhz = 1000,
          .slow_counter_hz = 1e9 / kNanosecondsPerSlowTick};
}

Toolchain gnu_toolchain(std::string_view name, bool has_fpu) {
  const std::string architecture = "-march=" + std::string(name);
  const std::string abi = has_fpu ? "-mabi=ilp32f" : "-mabi=ilp32";
  return {.family = "RISC-V",
          .prefix = "riscv64-unknown-elf-",
          .c_library = "picolibc",
          .packages = "gcc-riscv64-unknown-elf picolibc-riscv64-unknown-elf",
          .variable = "STROP_RISCV_CC",
          .flags = {architecture, abi, "--specs=picolibc.specs"},
          .clang_flags = {"--target=riscv32-unknown-elf", architecture, abi}};
}

// The self-test assumes no cycle counter, since not every part has mcycle.
Core riscv_core(std::string_view name, bool has_fpu) {
  return {
      .name = name,
      .features = {"rv32im"},
      .usual_clock_mhz = 160,
      .peak_macs_per_cycle = 0.5,
      .kernel_sets = {riscv_kernels(), portable_kernels(), general_kernels()},
      .primitives = {.high_multiply = kHighMultiply},
      .costs = {.requantization = 16,
                .known_requantization = 11,
                .float_operation = has_fpu ? 2 : 60,
                .exponential = has_fpu ? 100 : 2500,
                .copied_byte = 5,
                .aligned_word = 20,
                .linear_sum = 14,
                .access = 1},
      .dialect = {.requirements = {{.if_code_has = "__asm__", .check = std::string(kRequireCore)}}},
      .sizes = {.own_error = 2,
                .frame = {16, 64, 4, 0.5, 4, 16},
                .run_frame_bytes = 16,
                .bytes_per_step_call = 6,
                .library = picolibc(has_fpu),
                .measure_assembly = measure_assembly},
      .rig = {gnu_toolchain(name, has_fpu), virt_board(has_fpu), hazard3_timing()}};
}

}  // namespace

Core rv32imc() {
  Core core = riscv_core("rv32imc", /*has_fpu=*/false);
  core.sizes.bytes_for_speed = {0,   1.5, 17.2, 2.2, 7.2,  4.9,  0,   4.1, 0,
                                3.8, 2.8, 10.7, 9.6, 25.9, 10.2, 0.4, 0.2};
  core.sizes.bytes_for_size = {0.2, 3.6, 16.5, 0,  5.7, 4.4, 0.6, 4.1, 1.9,
                               4.6, 1.6, 6.3,  10, 24,  7.5, 0,   1.2};
  return core;
}

Core rv32imafc() {
  Core core = riscv_core("rv32imafc", /*has_fpu=*/true);
  core.sizes.bytes_for_speed = {0,   0.7, 16.7, 0.9, 6.9, 5,    0, 4.6, 1.2,
                                3.4, 4.1, 12.1, 1.7, 6.5, 10.7, 0, 1};
  core.sizes.bytes_for_size = {0,   2,   14.8, 0,   5.2, 4.8, 0.7, 5.2, 1.9,
                               4.1, 2.3, 8.7,  2.1, 7.1, 7.9, 0,   2.1};
  return core;
}

}  // namespace strop::mcu::riscv
