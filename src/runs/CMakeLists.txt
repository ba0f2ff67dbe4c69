find_package(nlohmann_json REQUIRED)
find_library(STROP_XXHASH xxhash REQUIRED)

strop_library(runs FOLDERS nvfuser USES strop_results
              PRIVATE nlohmann_json::nlohmann_json "${STROP_XXHASH}")
