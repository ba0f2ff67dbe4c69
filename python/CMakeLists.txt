set(STROP_PYTHON_PREFIX "" CACHE PATH "What scripts/fetch-python.sh made, for the stable ABI")
if(STROP_PYTHON_PREFIX)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)
  include(StableAbi.cmake)
else()
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
               ${SKBUILD_SABI_COMPONENT})
endif()
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED NO_CMAKE_FIND_ROOT_PATH)

# It holds all of strop, as libstrop.so does, since it needs more than the public C++ API.
file(GLOB sources CONFIGURE_DEPENDS binding/*.cpp)
nanobind_add_module(strop_python STABLE_ABI NB_STATIC NB_SUPPRESS_WARNINGS PROTECT_STACK ${sources})
target_link_libraries(strop_python PRIVATE strop_api strop_cli)
target_include_directories(strop_python PRIVATE .)
target_compile_definitions(strop_python PRIVATE STROP_VERSION="${PROJECT_VERSION}")
strop_enable_warnings(strop_python)

# PyTorch and ExecuTorch have their own XNNPACK, which must never meet ours.
if(NOT WIN32)
  set(exports "${CMAKE_CURRENT_BINARY_DIR}/exports.map")
  file(CONFIGURE OUTPUT "${exports}" CONTENT "{ global: PyInit__core; local: *; };\n")
  target_link_options(strop_python PRIVATE "LINKER:--version-script=${exports}")
endif()

# The build folder gets a package that can be imported as it is.
set(package "${CMAKE_CURRENT_BINARY_DIR}/strop")
set_target_properties(strop_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY "${package}" INSTALL_RPATH "$ORIGIN")
file(MAKE_DIRECTORY "${package}")
file(GLOB modules CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/strop" strop/*.py*)
foreach(module IN LISTS modules)
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/strop/${module}" "${package}/${module}" SYMBOLIC)
endforeach()

if(SKBUILD)
  include(Wheel.cmake)
endif()
