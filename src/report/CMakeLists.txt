find_package(nlohmann_json 3.11 REQUIRED)

strop_add_folders(.)

strop_library(report USES strop_target PRIVATE strop_report_common)
strop_flatbuffer(strop_report etdump.fbs)
