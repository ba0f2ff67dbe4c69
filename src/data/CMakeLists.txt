# Debian ships no CMake package for most of these.
set(libraries)
foreach(name IN ITEMS csv exif sndfile spng turbojpeg zip)
  find_library(STROP_DATA_LIBRARY_${name} ${name} REQUIRED)
  list(APPEND libraries "${STROP_DATA_LIBRARY_${name}}")
endforeach()

strop_library(data FOLDERS decode USES strop_ir strop_results PRIVATE strop_npy ${libraries})
