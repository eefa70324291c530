ethosu_library(shm SOURCES duplex.cpp handshake.cpp messages.cpp USES ethosu_common)
