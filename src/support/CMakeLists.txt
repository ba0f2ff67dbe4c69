# Its CMake package names its target differently from one version to the next.
find_path(STROP_UTF8_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)

set(system posix)
if(WIN32)
  set(system windows)
endif()
strop_library(support FOLDERS os/${system} USES fmt::fmt Threads::Threads)
target_include_directories(strop_support SYSTEM PRIVATE "${STROP_UTF8_INCLUDE_DIR}")
target_include_directories(strop_support PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")

# os/windows/path_encoding.cpp says why.
if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12.3)
  target_link_options(strop_support INTERFACE
    "LINKER:--wrap=_ZNKSt7codecvtIwciE5do_inERiPKcS3_RS3_PwS5_RS5_")
endif()
