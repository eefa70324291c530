ethosu_program(bench-compat SOURCES timings.cpp USES ethosu_client ethosu_hal)
