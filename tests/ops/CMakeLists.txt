add_subdirectory(emulation)
