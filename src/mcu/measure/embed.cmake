# The firmware and the QEMU plugin travel inside the program, so that they need no install path.
set(measure "${CMAKE_CURRENT_LIST_DIR}")

# Built by hand, since the project's own flags, such as sanitizers, must not reach into QEMU.
set(plugins)
foreach(version 1 2 7)
  set(plugin "${CMAKE_CURRENT_BINARY_DIR}/tracer_${version}.so")
  list(APPEND plugins "${plugin}")
  if(WIN32)
    # There a library cannot leave QEMU's functions undefined. An empty file stands for no plugin.
    file(CONFIGURE OUTPUT "${plugin}" CONTENT "")
    continue()
  endif()
  add_custom_command(
    OUTPUT "${plugin}"
    COMMAND "${CMAKE_C_COMPILER}" -std=c99 -O2 -Wall -Wextra -s -shared -fPIC
            -DAPI_VERSION=${version} -o "${plugin}" "${measure}/plugin/tracer.c"
    DEPENDS "${measure}/plugin/tracer.c"
    VERBATIM)
endforeach()

file(GLOB firmware CONFIGURE_DEPENDS "${measure}/harness/*")
strop_embed(strop_mcu harness_file ${firmware} ${plugins})
