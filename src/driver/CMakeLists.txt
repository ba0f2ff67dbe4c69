find_package(nlohmann_json 3.11 REQUIRED)

strop_library(driver FOLDERS jobs
  USES strop_target strop_data strop_formats strop_passes strop_quantize strop_reference strop_cpu
       strop_cache strop_mcu_cores strop_npu strop_runs strop_diff strop_report
  PRIVATE nlohmann_json::nlohmann_json)
