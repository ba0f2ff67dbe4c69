include("${CMAKE_CURRENT_LIST_DIR}/../board/board.cmake")

function(zephyr_include_directories folder)
  target_include_directories(zephyr_interface INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/${folder}")
endfunction()

macro(zephyr_library_named name)
  set(ZEPHYR_CURRENT_LIBRARY ${name})
  add_library(${name} STATIC)
  target_link_libraries(${name} PUBLIC zephyr_interface m)
  target_link_libraries(app PRIVATE ${name})
endmacro()

function(zephyr_library_sources)
  target_sources(${ZEPHYR_CURRENT_LIBRARY} PRIVATE ${ARGN})
endfunction()

function(zephyr_library_compile_options)
  target_compile_options(${ZEPHYR_CURRENT_LIBRARY} PRIVATE ${ARGN})
endfunction()

project(zephyr C)
add_compile_options(-std=c99 -Os -g -ffunction-sections -fdata-sections -fno-common -fno-strict-aliasing
                    -Wall -Wformat-security -Wpointer-arith -Wexpansion-to-defined -Wdouble-promotion -Werror)
add_library(zephyr_interface INTERFACE)
target_include_directories(zephyr_interface INTERFACE "${CMAKE_CURRENT_LIST_DIR}/include")
add_image(app)
target_link_libraries(app PRIVATE zephyr_interface)

file(STRINGS "${CMAKE_SOURCE_DIR}/prj.conf" settings REGEX "=y$")
foreach(setting IN LISTS settings)
  string(REPLACE "=y" "" option "${setting}")
  set(${option} y)
endforeach()
foreach(module IN LISTS EXTRA_ZEPHYR_MODULES)
  get_filename_component(module_name "${module}" NAME)
  add_subdirectory("${module}/zephyr" "modules/${module_name}")
endforeach()
