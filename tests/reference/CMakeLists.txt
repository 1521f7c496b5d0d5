add_library(texsync-reference STATIC)
texsync_add_folders(texsync-reference ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(texsync-reference PUBLIC ${PROJECT_SOURCE_DIR})
# For the public structs, and for the names of formats in traces. The model calls nothing else of the library.
target_link_libraries(texsync-reference PUBLIC texsync)
