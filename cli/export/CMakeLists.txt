target_sources(ethosu-cli PRIVATE export.cpp tosa_export.cpp)
target_link_libraries(ethosu-cli PRIVATE ethosu_tosa)
