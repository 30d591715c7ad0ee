add_layer(facts USES nccl APART snapshot.cpp)
