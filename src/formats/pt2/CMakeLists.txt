find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
# libzip's own CMake package needs its command-line tools, which Debian ships apart.
find_library(STROP_LIBZIP zip REQUIRED)

strop_library(pt2 FOLDERS operators USES strop_formats_common
  PRIVATE strop_lowering nlohmann_json::nlohmann_json ZLIB::ZLIB "${STROP_LIBZIP}")
