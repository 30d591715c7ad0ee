# What every package holds. Nothing goes into /etc, so installing turns no hook on.
set(bin ${CMAKE_INSTALL_BINDIR})
set(share ${CMAKE_INSTALL_DATADIR})
if(SKBUILD) # pip is building a wheel
    set(bin ${SKBUILD_SCRIPTS_DIR})
    set(share ${SKBUILD_DATA_DIR}/share)
endif()

install(TARGETS ncclpreflight DESTINATION ${bin})
install(DIRECTORY packaging/slurm packaging/kubernetes packaging/monitoring DESTINATION ${share}/ncclpreflight
        USE_SOURCE_PERMISSIONS)
install(FILES packaging/completion/ncclpreflight.bash DESTINATION ${share}/bash-completion/completions
        RENAME ncclpreflight)
install(FILES packaging/completion/_ncclpreflight DESTINATION ${share}/zsh/site-functions)
install(FILES LICENSE packaging/THIRD-PARTY-NOTICES DESTINATION ${share}/doc/ncclpreflight)
install(DIRECTORY docs/ DESTINATION ${share}/doc/ncclpreflight)

# The binary writes most of the man page, so that is made only when installing.
set(man_page ${PROJECT_BINARY_DIR}/ncclpreflight.1)
install(CODE "set(emulator \"${CMAKE_CROSSCOMPILING_EMULATOR}\")
              execute_process(COMMAND python3 \"${PROJECT_SOURCE_DIR}/scripts/make_man_page.py\" \${emulator}
                                      \"$<TARGET_FILE:ncclpreflight>\"
                              OUTPUT_FILE \"${man_page}\" COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${man_page} DESTINATION ${share}/man/man1)
