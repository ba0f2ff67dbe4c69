find_package(simdjson REQUIRED)
find_library(STROP_LIBDEFLATE deflate REQUIRED)
# libzip's own CMake package needs its command-line tools, which Debian ships apart.
find_library(STROP_LIBZIP zip REQUIRED)

strop_library(pt2 FOLDERS operators USES strop_formats_common
  PRIVATE strop_lowering simdjson::simdjson "${STROP_LIBDEFLATE}" "${STROP_LIBZIP}")
