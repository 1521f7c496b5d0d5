pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0)
texsync_add_test(layout PkgConfig::GLIB)
