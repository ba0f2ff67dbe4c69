strop_test(driver USES strop_driver)
