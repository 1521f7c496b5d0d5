pkg_check_modules(PNG REQUIRED IMPORTED_TARGET libpng)

add_executable(self-reading-blur self_reading_blur.c)
target_link_libraries(self-reading-blur PRIVATE texsync PkgConfig::PNG)
