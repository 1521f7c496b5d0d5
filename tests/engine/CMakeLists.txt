# The recorder's tests and the fuzz targets use the rig too.
add_library(texsync-rig STATIC)
texsync_add_folders(texsync-rig rig)
target_compile_definitions(texsync-rig PUBLIC RIG_HAS_TRACKER=$<BOOL:${TEXSYNC_TRACKER}>
                           PRIVATE RIG_HAS_GL=$<TARGET_EXISTS:texsync-host>)
target_compile_options(texsync-rig PRIVATE ${test_warnings})
target_link_libraries(texsync-rig PUBLIC texsync-reference $<TARGET_NAME_IF_EXISTS:texsync-host>)

texsync_add_test(engine texsync-rig)
# survival.c makes these fail in turn.
foreach(function malloc calloc realloc aligned_alloc free pthread_create)
    target_link_options(test-engine PRIVATE LINKER:--wrap=${function})
endforeach()
