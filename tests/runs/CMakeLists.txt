strop_test(runs USES strop_runs)
