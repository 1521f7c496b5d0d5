texsync_add_folders(texsync gpu/backend_gl)
