# strop_add_model(<target> <model> CORE <cortex-m4|...> [NAME <prefix>] [SIGNATURE <name>]
#                 [OUTPUTS <tensor>...] [STREAM <steps>] [TIME_AXIS <axis>]
#                 [STATES <input>=<output>...] [CALIBRATE <file or folder>...]
#                 [RANGE <low> <high>] [MEAN <m>...] [STD <s>...] [RESIZE <how>] [HOP <steps>]
#                 [any other flag on data, such as SAMPLE_RATE <hz> or COLUMNS <name>...]
#                 [MIN_SNR <dB>] [ACTIVATIONS <type>] [WEIGHTS <type>] [IO <type>]
#                 [LAYERS <pattern>=<type>...] [RECIPE <file>]
#                 [STEPWISE] [SEPARATE_IO] [SEPARATE_STATE] [FAST_RAM <size>]
#                 [WEIGHTS_SECTIONS <pattern>=<section>...]
#                 [OPTIONS <argument of `strop compile`>...] [DEPENDS <file or target>...])
#
# Compiles the model into <target>, which can then include "<prefix>.h". The C is generated again
# whenever the model, the options, a file that they name, or strop change. NAME defaults to the
# file's stem. Paths are relative to the current source folder.
function(strop_add_model target model)
  set(flags SIGNATURE STREAM TIME_AXIS MIN_SNR ACTIVATIONS WEIGHTS IO RECIPE FAST_RAM NUMBERS LAYOUT
            RESIZE INTERPOLATION HOP REMAINDER SAMPLE_RATE ROWS HEADER DECIMAL LABEL_COLUMN)
  set(lists RANGE MEAN STD CHANNELS COLUMNS DROP_COLUMNS CLASSES)
  set(switches STEPWISE SEPARATE_IO SEPARATE_STATE)
  cmake_parse_arguments(PARSE_ARGV 2 arg "${switches}" "CORE;NAME;${flags}"
                        "${lists};OUTPUTS;STATES;CALIBRATE;LAYERS;WEIGHTS_SECTIONS;OPTIONS;DEPENDS")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR NOT arg_CORE)
    message(FATAL_ERROR "Usage: strop_add_model(<target> <model> CORE <core> [NAME <prefix>] "
                        "[OUTPUTS <tensor>...] [STREAM <steps>] [TIME_AXIS <axis>] "
                        "[SIGNATURE <name>] [STATES <input>=<output>...] [CALIBRATE <samples>...] "
                        "[RANGE <low> <high>] [MEAN <m>...] [STD <s>...] [<flag on data> <value>] "
                        "[MIN_SNR <dB>] [ACTIVATIONS <type>] [WEIGHTS <type>] [IO <type>] "
                        "[LAYERS <pattern>=<type>...] [RECIPE <file>] "
                        "[STEPWISE] [SEPARATE_IO] [SEPARATE_STATE] [FAST_RAM <size>] "
                        "[WEIGHTS_SECTIONS <pattern>=<section>...] "
                        "[OPTIONS <argument>...] [DEPENDS <file>...])")
  endif()
  get_filename_component(model "${model}" ABSOLUTE)
  if(NOT arg_NAME)
    get_filename_component(stem "${model}" NAME_WLE)
    string(MAKE_C_IDENTIFIER "${stem}" arg_NAME)
  endif()
  set(generator "${target}_strop_${arg_NAME}")
  if(NOT arg_NAME MATCHES "^[A-Za-z][A-Za-z0-9_]*$" OR TARGET ${generator})
    message(FATAL_ERROR "${model}: its name in C would be '${arg_NAME}'. Give it a NAME that starts "
                        "with a letter, and that no other model of ${target} has.")
  endif()

  foreach(keyword IN LISTS flags lists switches)
    string(TOLOWER "${keyword}" flag)
    string(REPLACE "_" "-" flag "${flag}")
    list(FIND switches ${keyword} switch_index)
    if(switch_index LESS 0 AND DEFINED arg_${keyword})
      string(REPLACE ";" "," value "${arg_${keyword}}")
      list(APPEND arg_OPTIONS --${flag} "${value}")
    elseif(arg_${keyword})
      list(APPEND arg_OPTIONS --${flag})
    endif()
  endforeach()

  # PyTorch's ONNX exporter puts the weights in <model>.data.
  set(inputs "${model}" ${arg_DEPENDS})
  foreach(option IN LISTS arg_OPTIONS ITEMS "${model}.data")
    string(REGEX REPLACE "^.*=" "" value "${option}")
    get_filename_component(file "${value}" ABSOLUTE)
    if(EXISTS "${file}" AND NOT IS_DIRECTORY "${file}")
      list(APPEND inputs "${file}")
    endif()
  endforeach()
  foreach(samples IN LISTS arg_CALIBRATE)
    # Of [NAME=]PATH[:KEY], the build depends on the path, or on all files below it.
    get_filename_component(path "${samples}" ABSOLUTE)
    if(NOT EXISTS "${path}")
      string(REGEX REPLACE "\\.npz:.*$" ".npz" path "${samples}")
      string(REGEX REPLACE "^[^=/]*=" "" path "${path}")
      get_filename_component(path "${path}" ABSOLUTE)
    endif()
    if(IS_DIRECTORY "${path}")
      file(GLOB_RECURSE files FOLLOW_SYMLINKS CONFIGURE_DEPENDS "${path}/*")
      # The list is a file too, so that removing a sample has an effect.
      string(SHA1 id "${path}")
      set(listing "${CMAKE_CURRENT_BINARY_DIR}/strop_models/${generator}_${id}.txt")
      file(GENERATE OUTPUT "${listing}" CONTENT "${files}")
      list(APPEND inputs ${files} "${listing}")
    else()
      list(APPEND inputs "${path}")
    endif()
    list(APPEND arg_OPTIONS --calibrate "${samples}")
  endforeach()
  foreach(tensor IN LISTS arg_OUTPUTS)
    list(APPEND arg_OPTIONS --outputs "${tensor}")
  endforeach()
  foreach(pair IN LISTS arg_STATES)
    list(APPEND arg_OPTIONS --state "${pair}")
  endforeach()
  foreach(rule IN LISTS arg_LAYERS)
    list(APPEND arg_OPTIONS --layer "${rule}")
  endforeach()
  foreach(rule IN LISTS arg_WEIGHTS_SECTIONS)
    list(APPEND arg_OPTIONS --weights-section "${rule}")
  endforeach()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/strop_models/${target}")
  set(files "${folder}/${arg_NAME}.c" "${folder}/${arg_NAME}.h")
  add_custom_command(
    OUTPUT ${files}
    COMMAND strop::program compile "${model}" --target ${arg_CORE} --name ${arg_NAME}
            -o "${folder}" ${arg_OPTIONS}
    DEPENDS ${inputs} strop::program
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Compiling the model ${arg_NAME} for ${arg_CORE}"
    VERBATIM)

  # A target from another folder sees neither the rule nor that its files are generated.
  add_custom_target(${generator} DEPENDS ${files})
  add_dependencies(${target} ${generator})
  set_source_files_properties(${files} TARGET_DIRECTORY ${target} PROPERTIES GENERATED TRUE)
  target_sources(${target} PRIVATE ${files})
  target_include_directories(${target} PUBLIC "${folder}")
endfunction()
