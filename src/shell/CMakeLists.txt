add_layer(shell USES facts APART grammar.cpp)
