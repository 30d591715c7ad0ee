install(TARGETS ncclpreflight)
