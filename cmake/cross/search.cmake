# A cross build runs this machine's programs, and takes all else from the folder that
# scripts/build-libraries.sh fills.
set(STROP_CROSS_PREFIX "" CACHE PATH "Where scripts/build-libraries.sh installed the libraries")
set(CMAKE_FIND_ROOT_PATH "${STROP_CROSS_PREFIX}")
set(CMAKE_PREFIX_PATH "${STROP_CROSS_PREFIX}")
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
