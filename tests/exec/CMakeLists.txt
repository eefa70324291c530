ethosu_program(on_old_kernel SOURCES on_old_kernel.cpp)
