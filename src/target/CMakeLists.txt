strop_library(target USES strop_ir)
target_compile_definitions(strop_target PUBLIC STROP_TRACING=$<BOOL:${STROP_TRACING}>)
