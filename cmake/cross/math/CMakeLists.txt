# The inexact functions that strop's files depend on, from picolibc's source in SOURCES. Each C
# library rounds these in its own way, and one bit changes a calibrated scale or a folded constant.
# The float functions here give what glibc 2.36 gives on x86-64. The double ones are within a few
# units of the last place, which strop rounds away. (mingw-w64 gets four digits of cos(pi / 2).)
cmake_minimum_required(VERSION 3.25)
project(strop_math LANGUAGES C)

set(newlib "${SOURCES}/picolibc/newlib")
set(files
  common/math_denorm.c common/math_denormf.c common/math_err*.c common/math_inexact.c
  common/math_inexactf.c
  # For float.
  common/cosf.c common/sf_exp.c common/sf_exp2*.c common/sf_expm1.c common/sf_log.c
  common/sf_log1p.c common/sf_log_data.c common/sf_pow.c common/sf_pow_log2_data.c
  common/sincosf*.c common/sinf.c math/sf_atan2.c math/sf_tanh.c
  # For double.
  common/exp.c common/exp2.c common/exp_data.c common/log*.c common/pow*.c common/s_expm1.c
  common/s_log1p.c math/k_cos.c math/k_rem_pio2.c math/k_sin.c math/s_atan.c math/s_atan2.c
  math/s_cos.c math/s_erf.c math/s_log10.c math/s_rem_pio2.c math/s_sin.c math/s_sincos.c
  math/s_tanh.c)
list(TRANSFORM files PREPEND "${newlib}/libm/")
file(GLOB files ${files})
add_library(math STATIC ${files})

# glibc has other values for two constants: the bits that erfcf keeps of its argument, and the
# argument from which atanf gives a right angle.
function(add_with_constant file pattern replacement)
  file(READ "${newlib}/libm/math/${file}" text)
  string(REGEX REPLACE "${pattern}" "${replacement}" changed "${text}")
  if(changed STREQUAL text)
    message(FATAL_ERROR "picolibc's ${file} no longer matches ${pattern}.")
  endif()
  file(WRITE "${PROJECT_BINARY_DIR}/${file}" "${changed}")
  target_sources(math PRIVATE "${PROJECT_BINARY_DIR}/${file}")
endfunction()

add_with_constant(sf_erf.c "(\nerfcf.*)0xfffff000" "\\10xffffe000")
add_with_constant(sf_atan.c 0x50800000 0x4c000000)

file(TOUCH "${PROJECT_BINARY_DIR}/picolibc.h")
target_include_directories(math PRIVATE
  "${PROJECT_BINARY_DIR}" "${newlib}/libc/include" "${newlib}/libm/common")
target_compile_definitions(math PRIVATE
  __IEEE_LIBM __OBSOLETE_MATH_DOUBLE=0 __OBSOLETE_MATH_FLOAT=0 _GNU_SOURCE)
# With its built-in functions, gcc would turn the body of sincos into a call of sincos.
target_compile_options(math PRIVATE -ffp-contract=off -fno-builtin-sin -fno-builtin-cos)
install(TARGETS math)
