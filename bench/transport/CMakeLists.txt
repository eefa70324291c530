ethosu_program(bench-transport SOURCES client.cpp USES ethosu_client fmt::fmt)
