# Builds sample.so. This folder needs nothing but the installed header, so it can be copied anywhere.
cmake_minimum_required(VERSION 3.22)
project(ethosu_sample_plugin LANGUAGES C)

find_path(ETHOSU_PLUGIN_INCLUDE ethosu/plugin.h REQUIRED)

add_library(sample MODULE sample.c)
target_include_directories(sample PRIVATE ${ETHOSU_PLUGIN_INCLUDE})
set_target_properties(sample PROPERTIES PREFIX "" C_STANDARD 99 C_VISIBILITY_PRESET hidden)
