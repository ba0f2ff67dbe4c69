# Adds every folder under `parent` that has a CMakeLists.txt.
function(strop_add_folders parent)
  file(GLOB lists CONFIGURE_DEPENDS "${parent}/*/CMakeLists.txt")
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory("${folder}")
  endforeach()
endfunction()

function(strop_enable_warnings target)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<BOOL:${STROP_WERROR}>:-Werror>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    # It guesses that a returned reference points into any temporary argument, even an iterator.
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wno-dangling-reference>)
  endif()
endfunction()

# Makes the target strop_precompiled, whose headers every later strop_library starts from.
function(strop_precompile_headers)
  file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
  add_library(strop_precompiled OBJECT "${PROJECT_BINARY_DIR}/precompiled.cpp")
  target_link_libraries(strop_precompiled PRIVATE fmt::fmt)
  target_precompile_headers(strop_precompiled PRIVATE
    <algorithm> <cmath> <filesystem> <functional> <list> <map> <memory> <optional> <span> <string>
    <unordered_map> <unordered_set> <set> <array> <vector> <fmt/core.h> <ir/graph.h>)
  # Nearly every file includes the graph, and instantiating its members takes half of a compile.
  target_include_directories(strop_precompiled PRIVATE
    "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/include")
  # With a timestamp in it, the result would never come from ccache.
  target_compile_options(strop_precompiled PRIVATE "SHELL:-Xclang -fno-pch-timestamp")
endfunction()

# strop_library(<name> [FOLDERS <subfolder>...] [OWN_HEADERS_ONLY]
#               [USES <target>...] [PRIVATE <target>...])
#
# Makes the static library strop_<name> from the current folder and the named subfolders.
# Its headers are reached through a link that only its users get on their include path,
# so an include across a dependency that is not declared fails to compile. The link is to the
# whole top folder under src/, or with OWN_HEADERS_ONLY to this library's part of it.
function(strop_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "OWN_HEADERS_ONLY" "" "FOLDERS;USES;PRIVATE")
  set(folders ${arg_FOLDERS})
  list(TRANSFORM arg_FOLDERS APPEND "/*.cpp")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp ${arg_FOLDERS})
  add_library(strop_${name} STATIC ${sources})
  target_link_libraries(strop_${name} PUBLIC ${arg_USES} PRIVATE ${arg_PRIVATE})
  strop_enable_warnings(strop_${name})
  if(TARGET strop_precompiled)
    target_precompile_headers(strop_${name} REUSE_FROM strop_precompiled)
  endif()

  cmake_path(RELATIVE_PATH CMAKE_CURRENT_SOURCE_DIR BASE_DIRECTORY "${PROJECT_SOURCE_DIR}"
             OUTPUT_VARIABLE relative)
  string(REGEX MATCH "^([^/]+)/(([^/]+).*)" relative "${relative}")
  if(arg_OWN_HEADERS_ONLY)
    set(root "${PROJECT_BINARY_DIR}/include/${name}")
    file(MAKE_DIRECTORY "${root}/${CMAKE_MATCH_2}")
    file(GLOB entries CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.h)
    list(FILTER folders EXCLUDE REGEX "/")
    string(REGEX MATCH "^[^/]+/(.*)" relative "${relative}")
    foreach(entry IN LISTS entries folders)
      file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/${entry}" "${root}/${CMAKE_MATCH_1}/${entry}" SYMBOLIC)
    endforeach()
  else()
    set(root "${PROJECT_BINARY_DIR}/include/${CMAKE_MATCH_3}")
    file(MAKE_DIRECTORY "${root}")
    file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${CMAKE_MATCH_1}/${CMAKE_MATCH_3}" "${root}/${CMAKE_MATCH_3}" SYMBOLIC)
  endif()
  target_include_directories(strop_${name} PUBLIC "$<BUILD_INTERFACE:${root}>")
endfunction()

# strop_embed(<target> <name> <file>...)
#
# Compiles files into `target`. The generated header "<name>.h" declares
# `std::string_view strop::embedded::<name>(std::string_view file_name)`.
function(strop_embed target name)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/generated")
  set(files)
  foreach(file IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH file)
    list(APPEND files "${file}")
  endforeach()
  file(CONFIGURE OUTPUT "${folder}/${name}.h" CONTENT "#pragma once
#include <string_view>
namespace strop::embedded {
std::string_view ${name}(std::string_view file_name);
}
")
  add_custom_command(
    OUTPUT "${folder}/${name}.cpp"
    COMMAND "${CMAKE_COMMAND}" "-DNAME=${name}" "-DFILES=${files}" "-DOUTPUT=${folder}/${name}.cpp"
            -P "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake"
    DEPENDS ${files} "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake"
    VERBATIM)
  target_sources(${target} PRIVATE "${folder}/${name}.cpp")
  set_source_files_properties("${folder}/${name}.cpp" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()

# strop_flatbuffer(<target> <schema.fbs> [flatc option]...) generates "<schema>_generated.h".
function(strop_flatbuffer target schema)
  # The compiler must match the headers, and ExecuTorch puts another one in PATH.
  find_path(STROP_FLATBUFFERS_INCLUDE flatbuffers/flatbuffers.h REQUIRED)
  find_program(STROP_FLATC flatc HINTS "${STROP_FLATBUFFERS_INCLUDE}/../bin" REQUIRED)
  cmake_path(ABSOLUTE_PATH schema)
  cmake_path(GET schema STEM stem)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/generated")
  add_custom_command(
    OUTPUT "${folder}/${stem}_generated.h"
    COMMAND "${STROP_FLATC}" --cpp --scoped-enums ${ARGN} -o "${folder}" "${schema}"
    DEPENDS "${schema}"
    VERBATIM)
  target_sources(${target} PRIVATE "${folder}/${stem}_generated.h")
  target_include_directories(${target} SYSTEM PUBLIC
    "$<BUILD_INTERFACE:${folder}>" "$<BUILD_INTERFACE:${STROP_FLATBUFFERS_INCLUDE}>")
endfunction()
