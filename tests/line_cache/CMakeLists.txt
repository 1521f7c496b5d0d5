texsync_add_test(line_cache texsync-reference)
if(NOT TEXSYNC_TRACKER)
    set_source_files_properties(tracked.c PROPERTIES HEADER_FILE_ONLY ON)
endif()
