# What goes into the wheel beside the Python files.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME python)
install(TARGETS strop_python LIBRARY DESTINATION strop)

install(FILES strop-program.cmake ../cmake/package/strop-config.cmake
              ../cmake/package/strop-add-model.cmake
              "${PROJECT_BINARY_DIR}/strop-config-version.cmake"
        DESTINATION "${SKBUILD_DATA_DIR}/share/cmake/strop")

# The notices of the libraries that are compiled into the module, or that auditwheel copies.
set(notices "${SKBUILD_METADATA_DIR}/licenses")
file(GLOB nanobind_notice "${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE")
install(FILES ${nanobind_notice} DESTINATION "${notices}/nanobind")
if(STROP_CROSS_PREFIX)
  install(DIRECTORY "${STROP_CROSS_PREFIX}/licenses/" DESTINATION "${notices}")
else()
  foreach(package libbz2-1.0 libcli11-dev libdeflate-dev libflatbuffers-dev libfmt-dev libhwy-dev
                  libonnx-dev libprotobuf-dev libsimdjson-dev libssl3 libutfcpp-dev libxxhash-dev
                  libzip-dev nlohmann-json3-dev
                  libcsv-dev libexif-dev libspng-dev libturbojpeg0-dev libsndfile1-dev
                  # libsndfile loads these.
                  libflac12 libmp3lame0 libmpg123-0 libogg0 libopus0 libvorbis0a
                  # Later systems have these names.
                  libflac12t64 libflac14 libmpg123-0t64 libssl3t64
                  # There, libzip loads these.
                  liblzma5 libzstd1)
    install(FILES "/usr/share/doc/${package}/copyright" DESTINATION "${notices}/${package}" OPTIONAL)
  endforeach()
endif()
install(FILES /usr/share/common-licenses/Apache-2.0 /usr/share/common-licenses/LGPL-2.1
        DESTINATION "${notices}" OPTIONAL)

if(STROP_XNNPACK AND NOT STROP_XNNPACK_SOURCE_DIR)
  install(FILES "${STROP_XNNPACK_PREFIX}/lib/libcpuinfo.so.0" DESTINATION strop OPTIONAL)
  install(DIRECTORY "${STROP_XNNPACK_PREFIX}/licenses/" DESTINATION "${notices}")
endif()
