# What FindPython would define, for a Python that is not on this machine: STROP_PYTHON_PREFIX holds
# its headers, from scripts/fetch-python.sh. The interpreter that was found only runs the build.
set(Python_VERSION 3.12)
set(Python_INCLUDE_DIRS "${STROP_PYTHON_PREFIX}/include")
unset(SKBUILD_SOABI)
unset(SKBUILD_SOABI CACHE)
unset(SKBUILD_SOSABI CACHE)
set(Python_SOSABI abi3)
add_library(Python::Module INTERFACE IMPORTED)
add_library(Python::SABIModule INTERFACE IMPORTED)

if(WIN32)
  set(Python_SOSABI "")
  target_link_libraries(Python::SABIModule INTERFACE "${STROP_PYTHON_PREFIX}/libpython3.a")
endif()
