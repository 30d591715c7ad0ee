add_layer(probe USES os job APART job_files.cpp)
