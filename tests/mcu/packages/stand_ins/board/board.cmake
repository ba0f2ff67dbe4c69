# Links `sources` into image.elf. The test gives the board's flags and its start-up file.
function(add_image target)
  add_executable(${target} ${ARGN} ${BOARD_SOURCES})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME image SUFFIX .elf RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}")
  target_link_libraries(${target} PRIVATE m)
endfunction()
