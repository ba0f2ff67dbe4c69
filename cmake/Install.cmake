include(CMakePackageConfigHelpers)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/strop")
file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_target_properties(strop PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}" EXPORT_NAME program)
set_target_properties(strop_shared PROPERTIES INSTALL_RPATH "$ORIGIN/strop")

install(TARGETS strop_shared EXPORT strop-library)
install(TARGETS strop EXPORT strop-program)
install(DIRECTORY include/strop TYPE INCLUDE)
install(EXPORT strop-library NAMESPACE strop:: DESTINATION "${package_folder}")
install(EXPORT strop-program NAMESPACE strop:: DESTINATION "${package_folder}")

# A 32-bit firmware build uses this package too, for the program.
write_basic_package_version_file(strop-config-version.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES cmake/package/strop-config.cmake cmake/package/strop-add-model.cmake
              "${PROJECT_BINARY_DIR}/strop-config-version.cmake"
        DESTINATION "${package_folder}")
