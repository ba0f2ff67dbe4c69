# The only code that sees XNNPACK's internal headers.
strop_library(xnnpack_profiler USES strop_cpu_provider PRIVATE strop::xnnpack_internal)
