find_package(GTest REQUIRED)

# strop_test(<name> [SHARDS <count>] [FOLDERS <subfolder>...] USES <target>...)
#
# Makes the program <name>_test from the current folder and the named subfolders. A long one
# runs in shards, so that it leaves no core idle.
function(strop_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" SHARDS "FOLDERS;USES")
  list(TRANSFORM arg_FOLDERS APPEND "/*.cpp")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp ${arg_FOLDERS})
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE ${arg_USES} strop_testing GTest::gtest_main)
  strop_enable_warnings(${name}_test)
  # Optimizing the tests' own code takes longer than it saves.
  target_compile_options(${name}_test PRIVATE -O0)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
  if(NOT arg_SHARDS)
    add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
    return()
  endif()
  math(EXPR last "${arg_SHARDS} - 1")
  foreach(shard RANGE ${last})
    add_test(NAME ${name}_${shard} COMMAND ${name}_test --gtest_brief=1)
    set_tests_properties(${name}_${shard} PROPERTIES
      ENVIRONMENT "GTEST_TOTAL_SHARDS=${arg_SHARDS};GTEST_SHARD_INDEX=${shard}")
  endforeach()
endfunction()

strop_add_folders(.)
