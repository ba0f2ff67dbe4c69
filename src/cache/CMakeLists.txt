include(CheckLibraryExists)

find_library(STROP_XXHASH xxhash REQUIRED)

strop_library(cache USES strop_ir PRIVATE "${STROP_XXHASH}")

check_library_exists("${STROP_XXHASH}" XXH3_128bits_dispatch "" STROP_XXHASH_DISPATCH)
if(STROP_XXHASH_DISPATCH)
  target_compile_definitions(strop_cache PRIVATE STROP_XXHASH_DISPATCH)
endif()

# A build is known by its sources and by how they are compiled, so no edit can meet an old cache.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS
  "${PROJECT_SOURCE_DIR}/include/*" "${PROJECT_SOURCE_DIR}/src/*")
list(JOIN sources "\n" source_lines)
file(CONFIGURE OUTPUT sources.txt CONTENT "${source_lines}" @ONLY)
set(settings "${PROJECT_VERSION} ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} \
${CMAKE_SYSTEM_NAME} ${CMAKE_SYSTEM_PROCESSOR} ${CMAKE_BUILD_TYPE} ${CMAKE_CXX_FLAGS}")
string(SHA256 settings "${settings}")
set(identity "${CMAKE_CURRENT_BINARY_DIR}/build_identity.cpp")
add_custom_command(
  OUTPUT "${identity}"
  COMMAND "${CMAKE_COMMAND}" "-DSETTINGS=${settings}" -DSOURCES=sources.txt "-DOUTPUT=${identity}"
          -P "${PROJECT_SOURCE_DIR}/cmake/BuildIdentity.cmake"
  DEPENDS ${sources} "${CMAKE_CURRENT_BINARY_DIR}/sources.txt"
          "${PROJECT_SOURCE_DIR}/cmake/BuildIdentity.cmake"
  VERBATIM)
target_sources(strop_cache PRIVATE "${identity}")
set_source_files_properties("${identity}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
