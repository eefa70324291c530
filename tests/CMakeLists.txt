find_package(Catch2 REQUIRED)

ethosu_library(catch SOURCES support/catch_main.cpp USES Catch2::Catch2 ethosu_common)
target_compile_options(ethosu_catch PRIVATE -O0)

ethosu_library(model_builder SOURCES support/model_builder.cpp USES ethosu_tflite)
target_link_libraries(ethosu_model_builder PRIVATE ethosu_tflite_schema)

ethosu_add_subdirectories()
