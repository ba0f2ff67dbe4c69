# The libraries that have no CMake project, or one that builds more than a static library.
# scripts/build-libraries.sh unpacks them into SOURCES.
cmake_minimum_required(VERSION 3.25)
project(strop_libraries LANGUAGES C)

# static_library(<name> <folder> FILES <pattern>... HEADERS <pattern>... [INTO <subfolder>])
function(static_library name folder)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" INTO "FILES;HEADERS")
  list(TRANSFORM arg_FILES PREPEND "${SOURCES}/${folder}/")
  list(TRANSFORM arg_HEADERS PREPEND "${SOURCES}/${folder}/")
  file(GLOB files ${arg_FILES})
  file(GLOB headers ${arg_HEADERS})
  add_library(${name} STATIC ${files})
  target_include_directories(${name} PUBLIC "${SOURCES}/${folder}")
  install(TARGETS ${name})
  install(FILES ${headers} DESTINATION "include/${arg_INTO}")
endfunction()

static_library(csv libcsv FILES libcsv.c HEADERS csv.h)
static_library(xxhash xxhash FILES xxhash.c HEADERS xxhash.h)

static_library(z zlib FILES adler32.c compress.c crc32.c deflate.c inf*.c trees.c uncompr.c zutil.c
               HEADERS zconf.h zlib.h)

static_library(spng libspng FILES spng/spng.c HEADERS spng/spng.h)
target_compile_definitions(spng PRIVATE SPNG_STATIC)
target_link_libraries(spng PRIVATE z)

file(WRITE "${SOURCES}/libexif/libexif/_stdint.h" "#include <stdint.h>\n")
static_library(exif libexif FILES libexif/*.c libexif/*/*.c HEADERS libexif/*.h INTO libexif)
file(CONFIGURE OUTPUT exif/config.h CONTENT "#define GETTEXT_PACKAGE \"libexif\"\n")
target_include_directories(exif PRIVATE "${PROJECT_BINARY_DIR}/exif")
