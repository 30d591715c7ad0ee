add_layer(cluster USES live report APART messages.cpp)
