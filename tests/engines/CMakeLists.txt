if(TARGET texsync-host)
    texsync_add_test(engines texsync-host)
endif()
