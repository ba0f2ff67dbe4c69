# strop_add_model(<target> <model> CORE <cortex-m4|...> [NAME <prefix>]
#                 [CALIBRATE <samples.npy>...] [OPTIONS <argument of `strop compile`>...])
#
# Compiles the model into <target>, which can then include "<prefix>.h". The C is generated again
# whenever the model, its samples, the options or strop change. NAME defaults to the file's stem.
function(strop_add_model target model)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "CORE;NAME" "CALIBRATE;OPTIONS")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR NOT arg_CORE)
    message(FATAL_ERROR "Usage: strop_add_model(<target> <model> CORE <core> [NAME <prefix>] "
                        "[CALIBRATE <samples>...] [OPTIONS <argument>...])")
  endif()
  get_filename_component(model "${model}" ABSOLUTE)
  if(NOT arg_NAME)
    get_filename_component(stem "${model}" NAME_WLE)
    string(MAKE_C_IDENTIFIER "${stem}" arg_NAME)
  endif()

  set(inputs "${model}")
  foreach(samples IN LISTS arg_CALIBRATE)
    get_filename_component(samples "${samples}" ABSOLUTE)
    list(APPEND inputs "${samples}")
    list(APPEND arg_OPTIONS --calibrate "${samples}")
  endforeach()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/strop_models/${target}")
  set(files "${folder}/${arg_NAME}.c" "${folder}/${arg_NAME}.h")
  add_custom_command(
    OUTPUT ${files}
    COMMAND strop::program compile "${model}" --target ${arg_CORE} --name ${arg_NAME}
            -o "${folder}" ${arg_OPTIONS}
    DEPENDS ${inputs} strop::program
    COMMENT "Compiling the model ${arg_NAME} for ${arg_CORE}"
    VERBATIM)
  target_sources(${target} PRIVATE ${files})
  target_include_directories(${target} PUBLIC "${folder}")
endfunction()
