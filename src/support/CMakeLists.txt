strop_library(support USES fmt::fmt Threads::Threads)
target_include_directories(strop_support PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
