# The tests build it themselves, with each fault. This target only puts it before the linter.
add_library(scripted_plugin OBJECT scripted.c)
ethosu_configure(scripted_plugin)
target_include_directories(scripted_plugin PRIVATE ${PROJECT_SOURCE_DIR}/backends/plugin/include)
