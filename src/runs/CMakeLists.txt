find_package(nlohmann_json REQUIRED)
find_library(STROP_XXHASH xxhash REQUIRED)

strop_library(runs USES strop_target PRIVATE nlohmann_json::nlohmann_json "${STROP_XXHASH}")
