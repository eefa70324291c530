find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

ethosu_library(bench_client SOURCES bench_client.cpp USES ethosu_common ethosu_proto)
ethosu_program(bench-load SOURCES load.cpp USES ethosu_bench_client CLI11::CLI11 nlohmann_json::nlohmann_json)
ethosu_program(bench-echo SOURCES echo.cpp USES ethosu_bench_client)
ethosu_program(bench-model SOURCES model.cpp USES ethosu_model_builder)
ethosu_program(bench-bulk SOURCES bulk.cpp USES ethosu_bench_client)
