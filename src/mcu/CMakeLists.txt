strop_library(mcu
  FOLDERS c kernels measure package plan portable portable/classical portable/float
          portable/general portable/int8 portable/maps portable/runs portable/selection
          portable/signal portable/wide program size timing
  OWN_HEADERS_ONLY
  USES strop_target strop_memory strop_arithmetic strop_reference)
include(measure/embed.cmake)
add_subdirectory(isa)
