# What lets tuned backends run TOSA's operators as whole layers.
file(GLOB fusion_sources CONFIGURE_DEPENDS fusion/*.cpp)
ethosu_library(tosa_fusion SOURCES ${fusion_sources} nodes.cpp USES ethosu_backend)

file(GLOB lowering_sources CONFIGURE_DEPENDS lowering/*.cpp)
ethosu_library(tosa SOURCES ${lowering_sources} tosa_backend.cpp USES ethosu_tosa_fusion)
# The lowering runs once for each load, and is half the size like this.
set_source_files_properties(${lowering_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>)
