# cmake -B build --toolchain cortex-m4.cmake && cmake --build build --target run
cmake_minimum_required(VERSION 3.25)
project(two_models C)

find_package(strop REQUIRED)

add_executable(firmware main.c startup.c)
strop_add_model(firmware ../shapes.tflite CORE cortex-m4 OPTIONS --with-benchmark)
strop_add_model(firmware ../gestures.pt2 CORE cortex-m4 CALIBRATE ../gestures_calibration.npy)

target_compile_options(firmware PRIVATE
  -O2 -Wall -Wextra -Werror -include "${PROJECT_SOURCE_DIR}/board.h")
target_link_options(firmware PRIVATE
  -T "${PROJECT_SOURCE_DIR}/board.ld" -nostartfiles --specs=rdimon.specs -Wl,--gc-sections)
target_link_libraries(firmware PRIVATE m)

add_custom_target(run
  COMMAND qemu-system-arm -M mps2-an386 -display none -monitor none -serial none -nic none
          -icount shift=5 -semihosting-config enable=on,target=native -kernel $<TARGET_FILE:firmware>)
