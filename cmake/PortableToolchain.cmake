# For scripts/build-portable, which fetches these folders and sets CMAKE_SYSTEM_PROCESSOR.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES CMAKE_SYSTEM_PROCESSOR)
get_filename_component(portable ${CMAKE_CURRENT_LIST_DIR}/../build/portable ABSOLUTE)
set(triple ${CMAKE_SYSTEM_PROCESSOR}-conda-linux-gnu)

set(CMAKE_CXX_COMPILER ${portable}/toolchain/bin/${triple}-g++)
set(CMAKE_CXX_FLAGS_INIT -Wno-psabi)
set(CMAKE_EXE_LINKER_FLAGS_INIT "-Wl,--as-needed,-z,relro,-z,now")
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-${CMAKE_SYSTEM_PROCESSOR}-static -L ${portable}/toolchain/${triple}/sysroot
                                  -E LD_LIBRARY_PATH=/lib64) # or the old loader would find this machine's libc

set(CMAKE_FIND_ROOT_PATH ${portable}/libraries-${CMAKE_SYSTEM_PROCESSOR})
set(CMAKE_LIBRARY_ARCHITECTURE ${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
set(CMAKE_LIBRARY_PATH /usr/lib/${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
