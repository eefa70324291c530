file(GLOB lowering CONFIGURE_DEPENDS lowering/*.cpp)
ethosu_library(tosa SOURCES ${lowering} tosa_backend.cpp USES ethosu_backend)
# The lowering runs once for each load, so its size matters more than its speed.
set_source_files_properties(${lowering} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>)
