strop_test(cache USES strop_cache)
