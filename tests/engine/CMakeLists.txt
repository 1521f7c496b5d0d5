texsync_add_test(engine texsync-reference)
texsync_add_folders(test-engine rig)
target_compile_definitions(test-engine PRIVATE RIG_HAS_TRACKER=$<BOOL:${TEXSYNC_TRACKER}>
                           RIG_HAS_GL=$<TARGET_EXISTS:texsync-host>)
target_link_libraries(test-engine PRIVATE $<TARGET_NAME_IF_EXISTS:texsync-host>)
# survival.c makes these fail in turn.
foreach(function malloc calloc realloc aligned_alloc free pthread_create)
    target_link_options(test-engine PRIVATE LINKER:--wrap=${function})
endforeach()
target_compile_options(test-engine PRIVATE -Wno-missing-field-initializers)
