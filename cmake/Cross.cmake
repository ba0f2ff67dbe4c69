# For the toolchain files in cross/: a program that needs no library beside the system's own.

# Generated code must match the headers, which are this machine's, whatever comes first in PATH.
set(STROP_FLATC /usr/bin/flatc CACHE FILEPATH "")
set(Protobuf_PROTOC_EXECUTABLE /usr/bin/protoc CACHE FILEPATH "")
# FindProtobuf insists on the full runtime, which strop does not use.
set(Protobuf_LIBRARY "${STROP_CROSS_PREFIX}/lib/libprotobuf-lite.a" CACHE FILEPATH "")

include_directories(SYSTEM "${STROP_CROSS_PREFIX}/include")
string(APPEND CMAKE_EXE_LINKER_FLAGS " -static -s")
# The static libzip and libspng do not bring zlib along, and cross/math must come before libm.
foreach(library z math)
  string(PREPEND CMAKE_CXX_STANDARD_LIBRARIES "\"${STROP_CROSS_PREFIX}/lib/lib${library}.a\" ")
endforeach()

if(WIN32)
  # The presets' own flags replace the toolchain file's.
  string(APPEND CMAKE_CXX_FLAGS " ${CMAKE_CXX_FLAGS_INIT}")
  add_compile_definitions(SPNG_STATIC ZIP_STATIC)
  # The readers' limits on nesting assume Linux's stack of 8 MiB.
  string(APPEND CMAKE_EXE_LINKER_FLAGS " -Wl,--stack,8388608")
  string(APPEND CMAKE_MODULE_LINKER_FLAGS " -static")
endif()
