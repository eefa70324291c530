ethosu_library(catalog SOURCES catalog.cpp USES ethosu_ref ethosu_simd ethosu_plugin)
