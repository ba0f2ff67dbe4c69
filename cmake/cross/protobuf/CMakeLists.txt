# Protobuf's lite runtime without the rest, from the source that is unpacked in SOURCES.
cmake_minimum_required(VERSION 3.25)
project(strop_protobuf LANGUAGES C CXX)

foreach(option BUILD_TESTS BUILD_PROTOC_BINARIES INSTALL WITH_ZLIB)
  set(protobuf_${option} OFF CACHE BOOL "")
endforeach()
add_subdirectory("${SOURCES}/protobuf" protobuf EXCLUDE_FROM_ALL)
add_custom_target(lite ALL DEPENDS libprotobuf-lite)

install(FILES "$<TARGET_FILE:libprotobuf-lite>" TYPE LIB)
install(DIRECTORY "${SOURCES}/protobuf/src/google" TYPE INCLUDE
        FILES_MATCHING PATTERN *.h PATTERN *.inc PATTERN compiler EXCLUDE)
